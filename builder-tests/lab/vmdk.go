package lab

import (
	"bytes"
	"compress/zlib"
	"encoding/binary"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"
)

// VMDK returns a copy of a raw disk in one of qemu-img's subformats, alone in its folder with any pieces.
func VMDK(t testing.TB, raw, subformat string) string {
	t.Helper()
	return Convert(t, raw, "-O", "vmdk", "-o", "subformat="+subformat)
}

// Compressed returns a copy of a file that a command such as gzip has compressed.
func Compressed(t testing.TB, file string, command ...string) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), "image")
	const script = `in=$1 out=$2; shift 2; "$@" <"$in" >"$out"`
	Run(t, slices.Concat([]string{"sh", "-c", script, "sh", file, path}, command)...).OK(t)
	return path
}

// OVA returns an OVA of the disks, with firmware variables as vSphere exports them.
func OVA(t testing.TB, disks ...string) string {
	t.Helper()
	folder := t.TempDir()
	members := []string{"node.ovf", "node.nvram"}
	Put(t, folder+"/node.nvram", "MRVN")
	references := `<File ovf:id="nvram" ovf:href="node.nvram"/>`
	for i, disk := range disks {
		name := fmt.Sprintf("node-disk-%d.vmdk", i)
		require.NoError(t, os.Link(disk, filepath.Join(folder, name)))
		info, err := os.Stat(disk)
		require.NoError(t, err)
		references += fmt.Sprintf(`<File ovf:id="file%d" ovf:href="%s" ovf:size="%d"/>`, i, name, info.Size())
		members = append(members, name)
	}
	Put(t, folder+"/node.ovf", `<?xml version='1.0' encoding='UTF-8'?>
<Envelope xmlns="http://schemas.dmtf.org/ovf/envelope/1" xmlns:ovf="http://schemas.dmtf.org/ovf/envelope/1">
<References>`+references+"</References></Envelope>\n")
	path := filepath.Join(t.TempDir(), "image")
	Run(t, slices.Concat([]string{"tar", "-C", folder, "--format=ustar", "-cf", path}, members)...).OK(t)
	return path
}

// StreamedVMDK returns a small raw disk in the stream-optimised layout of VMware's specification, with the tables
// and a footer after the data. qemu-img reads that layout, but writes the tables first and no footer.
func StreamedVMDK(t testing.TB, raw string) string {
	t.Helper()
	const (
		sector, grainSectors, grainsPerTable       = 512, 128, 512
		endMarker, tableMarker, directoryMarker    = 0, 1, 2
		footerMarker, compressedWithMarkers, atEnd = 3, 0x30001, 1<<64 - 1
	)
	disk := []byte(Get(t, raw))
	capacity := uint64(len(disk) / sector)
	var file bytes.Buffer
	// add writes fields as whole sectors, and returns the number of the first.
	add := func(fields ...any) uint32 {
		first := file.Len() / sector
		for _, field := range fields {
			require.NoError(t, binary.Write(&file, binary.LittleEndian, field))
		}
		file.Write(make([]byte, -file.Len()&(sector-1)))
		return uint32(first)
	}
	addHeader := func(directory uint64) {
		add([]byte("KDMV"), []uint32{3, compressedWithMarkers}, []uint64{capacity, grainSectors, 1, 1},
			uint32(grainsPerTable), []uint64{0, directory, grainSectors}, []byte("\x00\n \r\n"), uint16(1))
	}
	addMarked := func(marker uint32, entries []uint32) uint32 {
		add(uint64(len(entries)*4+sector-1)/sector, uint32(0), marker)
		return add(entries)
	}
	addHeader(atEnd)
	add(fmt.Appendf(nil, "# Disk DescriptorFile\nversion=1\nCID=1\nparentCID=ffffffff\n"+
		"createType=\"streamOptimized\"\nRDONLY %d SPARSE \"generated-stream.vmdk\"\n", capacity))
	add(make([]byte, grainSectors*sector-file.Len()))
	var directory []uint32
	var position uint64
	for stretch := range slices.Chunk(disk, grainsPerTable*grainSectors*sector) {
		table := make([]uint32, grainsPerTable)
		for i, grain := range slices.Collect(slices.Chunk(stretch, grainSectors*sector)) {
			if len(bytes.Trim(grain, "\x00")) > 0 {
				packed := deflate(t, grain)
				table[i] = add(position, uint32(len(packed)), packed)
			}
			position += grainSectors
		}
		directory = append(directory, addMarked(tableMarker, table))
	}
	directoryAt := addMarked(directoryMarker, directory)
	add(uint64(1), uint32(0), uint32(footerMarker))
	addHeader(uint64(directoryAt))
	add(uint64(0), uint32(0), uint32(endMarker))
	path := filepath.Join(t.TempDir(), "image")
	require.NoError(t, os.WriteFile(path, file.Bytes(), 0o644))
	return path
}

func deflate(t testing.TB, content []byte) []byte {
	var packed bytes.Buffer
	writer := zlib.NewWriter(&packed)
	_, err := writer.Write(content)
	require.NoError(t, err)
	require.NoError(t, writer.Close())
	return packed.Bytes()
}
