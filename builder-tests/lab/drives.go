package lab

import (
	"bytes"
	"encoding/binary"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	"golang.org/x/text/encoding/unicode"
)

// The tools that this file runs are installed only for the long tests.

// NTFS returns a volume of the given size that holds a folder's files. Links become Windows' own. The options go
// to mkntfs.
func NTFS(t testing.TB, folder string, mebibytes int64, options ...string) string {
	t.Helper()
	Require(t)
	path := BlankFile(t, mebibytes<<20)
	archive := filepath.Join(t.TempDir(), "files.wim")
	Run(t, slices.Concat([]string{"mkntfs", "--quiet", "--force", "--fast"}, options, []string{path})...).OK(t)
	Run(t, "wimcapture", "--compress=none", folder, archive).OK(t)
	Run(t, "wimapply", archive, path).OK(t)
	return path
}

// SystemHive returns a hive with the keys of a .reg file. They must be under CurrentControlSet, parents first.
func SystemHive(t testing.TB, keys string) string {
	t.Helper()
	const header = "Windows Registry Editor Version 5.00\n"
	const selection = "\n[HKEY_LOCAL_MACHINE\\System\\Select]\n\"Default\"=dword:00000002\n"
	keys = strings.TrimPrefix(strings.ReplaceAll(keys, "\r\n", "\n"), header)
	keys = strings.ReplaceAll(keys, `\CurrentControlSet`, `\ControlSet002`)
	folder := t.TempDir()
	Put(t, filepath.Join(folder, "keys.reg"), header+selection+keys)
	hive := filepath.Join(folder, "SYSTEM")
	Put(t, hive, string(emptyHive()))
	Run(t, "hivexregedit", "--merge", "--prefix", `HKEY_LOCAL_MACHINE\System`, hive,
		filepath.Join(folder, "keys.reg")).OK(t)
	return Get(t, hive)
}

// emptyHive has a root key and its access rights, because hivex can add to a hive but cannot begin one.
func emptyHive() []byte {
	const (
		blockSize                  = 4096
		rootAt, rightsAt, unusedAt = 0x20, 0x78, 0xA8
		none                       = 0xFFFFFFFF
	)
	hive := make([]byte, 2*blockSize)
	put := func(offset int, fields ...any) {
		var packed bytes.Buffer
		for _, field := range fields {
			_ = binary.Write(&packed, binary.LittleEndian, field)
		}
		copy(hive[offset:], packed.Bytes())
	}
	put(0, []byte("regf"), []uint32{1, 1, 0, 0, 1, 5, 0, 1, rootAt, blockSize, 1})
	var checksum uint32
	for word := range slices.Chunk(hive[:508], 4) {
		checksum ^= binary.LittleEndian.Uint32(word)
	}
	put(508, checksum)
	put(blockSize, []byte("hbin"), []uint32{0, blockSize})
	put(blockSize+rootAt, int32(rootAt-rightsAt), []byte("nk"), uint16(0x2C), [6]uint32{},
		[]uint32{none, none, 0, none, rightsAt, none}, [5]uint32{}, []uint16{4, 0}, []byte("ROOT"))
	put(blockSize+rightsAt, int32(rightsAt-unusedAt), []byte("sk\x00\x00"), []uint32{rightsAt, rightsAt, 1, 20},
		[]uint16{1, 0x8000})
	put(blockSize+unusedAt, int32(blockSize-unusedAt))
	return hive
}

// Drive makes the guest's drive look like that of a Windows which is shut down, and returns its folder.
// Wine keeps its registry as text, so this writes the services and the environment into a SYSTEM hive.
func (g *Windows) Drive(t testing.TB) string {
	t.Helper()
	const controlSet = `HKEY_LOCAL_MACHINE\System\CurrentControlSet`
	keys := "\n[" + controlSet + "]\n\n[" + controlSet + "\\Control]\n"
	for _, key := range []string{`\Services`, `\Control\Session Manager`} {
		g.Run(t, nil, "reg", "export", controlSet+key, `C:\lab\keys.reg`, "/y").OK(t)
		decoder := unicode.UTF16(unicode.LittleEndian, unicode.ExpectBOM).NewDecoder()
		exported, err := decoder.String(Get(t, g.Path("/lab/keys.reg")))
		require.NoError(t, err)
		_, withoutHeader, _ := strings.Cut(exported, "\n")
		keys += withoutHeader
	}
	Put(t, g.Path("/windows/system32/config/SYSTEM"), SystemHive(t, keys))
	return g.Path("")
}
