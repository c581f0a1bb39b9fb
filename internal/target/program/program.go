// Package program reads the headers of Linux and Windows programs.
//
// It decodes the structures of debug/elf and debug/pe from a file's first page. Their NewFile functions also read
// tables at the file's end, which a broken download lacks, and which cost a pass through the whole file on some disks.
package program

import (
	"bytes"
	"cmp"
	"debug/elf"
	"debug/pe"
	"encoding/binary"
	"fmt"
	"io"
)

// Header is what a program says about itself. It is zero for any other file.
type Header struct {
	// Architecture is that of a Linux program, as Go names it.
	Architecture string
	// IsWindows marks a Windows program.
	IsWindows bool
	// LeastSize is where the last part that is loaded ends.
	LeastSize uint64
	// ConstantsAt is where a Linux program's read-only data begins, if that directly follows its code.
	ConstantsAt uint64
}

var architectures = map[elf.Machine]string{
	elf.EM_386: "386", elf.EM_PPC64: "ppc64le", elf.EM_S390: "s390x", elf.EM_ARM: "arm", elf.EM_X86_64: "amd64",
	elf.EM_AARCH64: "arm64", elf.EM_RISCV: "riscv64",
}

// page is the start of a file, filled up with zeros if the file is shorter.
type page []byte

// decode fills in the structure at an offset, and reports whether it lies within the page.
func (p page) decode(offset uint64, order binary.ByteOrder, structure any) bool {
	_, err := binary.Decode(p[min(offset, uint64(len(p))):], order, structure)
	return err == nil
}

// ReadHeader reads the start of a file.
func ReadHeader(file io.ReaderAt) Header {
	first := make(page, 4096)
	_, _ = file.ReadAt(first, 0) // What cannot be read stays zero, and so is no header.
	switch {
	case bytes.HasPrefix(first, []byte(elf.ELFMAG)):
		return linuxHeader(first)
	case bytes.HasPrefix(first, []byte("MZ")):
		return windowsHeader(first)
	}
	return Header{}
}

func linuxHeader(first page) (header Header) {
	var order binary.ByteOrder = binary.LittleEndian
	if elf.Data(first[elf.EI_DATA]) == elf.ELFDATA2MSB {
		order = binary.BigEndian
	}
	// The field for the machine has the same place in a 32-bit program.
	var file elf.Header64
	if !first.decode(0, order, &file) || file.Machine == 0 {
		return header
	}
	header.Architecture = cmp.Or(architectures[elf.Machine(file.Machine)], fmt.Sprint("machine", file.Machine))
	if elf.Class(first[elf.EI_CLASS]) != elf.ELFCLASS64 {
		return header
	}
	var segment elf.Prog64
	entrySize := uint64(binary.Size(segment))
	header.LeastSize = file.Phoff + uint64(file.Phnum)*entrySize
	followsCode := false
	for i := range uint64(file.Phnum) {
		if !first.decode(file.Phoff+i*entrySize, order, &segment) {
			break
		}
		if segment.Filesz > 0 {
			header.LeastSize = max(header.LeastSize, segment.Off+segment.Filesz)
		}
		if elf.ProgType(segment.Type) != elf.PT_LOAD {
			continue
		}
		if followsCode && elf.ProgFlag(segment.Flags) == elf.PF_R {
			header.ConstantsAt = cmp.Or(header.ConstantsAt, segment.Off)
		}
		followsCode = elf.ProgFlag(segment.Flags) == elf.PF_R|elf.PF_X
	}
	return header
}

func windowsHeader(first page) (header Header) {
	const pointerAt, signature = 0x3c, "PE\x00\x00"
	order := binary.LittleEndian
	at := uint64(order.Uint32(first[pointerAt:]))
	var file struct {
		Signature [len(signature)]byte
		pe.FileHeader
	}
	if !first.decode(at, order, &file) || string(file.Signature[:]) != signature {
		return header
	}
	header.IsWindows = true
	at += uint64(binary.Size(file)) + uint64(file.SizeOfOptionalHeader)
	var section pe.SectionHeader32
	for i := range uint64(file.NumberOfSections) {
		if !first.decode(at+i*uint64(binary.Size(section)), order, &section) {
			break
		}
		header.LeastSize = max(header.LeastSize, uint64(section.PointerToRawData)+uint64(section.SizeOfRawData))
	}
	return header
}
