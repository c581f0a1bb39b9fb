package kubelet

import (
	"bytes"
	"encoding/binary"
	"errors"
	"io"

	"github.com/kubeletsvc/packer-plugin-kubelet/internal/target"
)

// WhyIncomplete says what shows that a program's download broke off, or returns "". It does not run the program.
func WhyIncomplete(t *target.Target, program string) string {
	info, err := t.Files.Stat(program)
	if err != nil {
		return ""
	}
	// A file that cannot be opened may keep its content elsewhere, so its size proves nothing.
	file, err := t.Files.Open(program)
	if err != nil {
		return ""
	}
	defer file.Close()
	switch {
	case info.Size == 0:
		return "the file is empty"
	case statedSize(file) > uint64(info.Size):
		return "the file is cut short"
	}
	return ""
}

// statedSize returns the least size that a program's header allows, or 0.
// It reads the header by hand, because debug/elf and debug/pe would not fit in the agent.
func statedSize(file io.Reader) uint64 {
	header := make([]byte, 4096)
	if _, err := io.ReadFull(file, header); err != nil && !errors.Is(err, io.ErrUnexpectedEOF) {
		return 0
	}
	return max(endOfELF(header), endOfPE(header))
}

var order = binary.LittleEndian

// endOfELF returns where the last segment of a 64-bit Linux program ends, or 0 for another kind of file.
func endOfELF(header []byte) (end uint64) {
	const tableAt, countAt, entrySize, offsetAt, sizeAt = 32, 56, 56, 8, 32
	if !bytes.HasPrefix(header, []byte("\x7fELF\x02\x01")) {
		return 0
	}
	start := order.Uint64(header[tableAt:])
	count := int(order.Uint16(header[countAt:]))
	end = start + uint64(count*entrySize)
	table := header[min(start, uint64(len(header))):]
	for i := range min(count, len(table)/entrySize) {
		segment := table[i*entrySize:]
		if size := order.Uint64(segment[sizeAt:]); size > 0 {
			end = max(end, order.Uint64(segment[offsetAt:])+size)
		}
	}
	return end
}

// endOfPE returns where the last section of a Windows program ends, or 0 for another kind of file.
func endOfPE(header []byte) (end uint64) {
	const signatureAt, countAt, optionalSizeAt, fixedSize, entrySize, sizeAt, offsetAt = 60, 6, 20, 24, 40, 16, 20
	rest := header[min(order.Uint32(header[signatureAt:]), uint32(len(header))):]
	if !bytes.HasPrefix(header, []byte("MZ")) || !bytes.HasPrefix(rest, []byte("PE\x00\x00")) || len(rest) < fixedSize {
		return 0
	}
	table := rest[min(fixedSize+int(order.Uint16(rest[optionalSizeAt:])), len(rest)):]
	for i := range min(int(order.Uint16(rest[countAt:])), len(table)/entrySize) {
		section := table[i*entrySize:]
		end = max(end, uint64(order.Uint32(section[offsetAt:]))+uint64(order.Uint32(section[sizeAt:])))
	}
	return end
}
