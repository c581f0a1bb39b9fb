package tree

import (
	"bytes"
	"encoding/binary"
	"io"
)

const searchWindow = 1 << 20

// Contains reports whether a file of up to MaxProgramSize holds the text.
func (t *Tree) Contains(name, needle string) bool {
	return t.Search(name, MaxProgramSize, len(needle), func(window []byte) bool {
		return bytes.Contains(window, []byte(needle))
	})
}

// Search shows a file of up to limit bytes to isFound piece by piece, until that says yes. The pieces overlap, so that
// a text of up to longest bytes is whole in one of them. A Linux program's machine code is left out.
func (t *Tree) Search(name string, limit int64, longest int, isFound func(window []byte) bool) bool {
	file, info, err := t.openRegular(name)
	if err != nil {
		return false
	}
	defer file.Close()
	if info.Size > limit {
		return false
	}
	buffer := make([]byte, min(info.Size, int64(searchWindow+longest)))
	kept := 0
	start := min(startOfConstants(file), info.Size)
	content := io.NewSectionReader(file, start, info.Size-start)
	for {
		count, err := io.ReadFull(content, buffer[kept:])
		window := buffer[:kept+count]
		if isFound(window) {
			return true
		}
		if err != nil || len(window) < searchWindow+longest {
			return false
		}
		kept = copy(buffer, window[searchWindow:])
	}
}

// startOfConstants returns where a 64-bit ELF program's read-only data begins, if that directly follows its code.
// Otherwise it returns 0. In kubelet this saves reading 30 MB. debug/elf would not fit in the agent.
func startOfConstants(program io.ReaderAt) int64 {
	const (
		magic                    = "\x7fELF\x02\x01"
		tableAt, countAt         = 32, 56
		entrySize                = 56
		loadable                 = 1
		readOnly, readAndExecute = 4, 5
	)
	head := make([]byte, 4096)
	if _, err := program.ReadAt(head, 0); err != nil || !bytes.HasPrefix(head, []byte(magic)) {
		return 0
	}
	order := binary.LittleEndian
	table := head[min(order.Uint64(head[tableAt:]), uint64(len(head))):]
	followsCode := false
	for i := range min(int(order.Uint16(head[countAt:])), len(table)/entrySize) {
		entry := table[i*entrySize:]
		kind, rights, offset := order.Uint32(entry), order.Uint32(entry[4:]), int64(order.Uint64(entry[8:]))
		if kind != loadable {
			continue
		}
		if followsCode && rights == readOnly {
			return max(offset, 0)
		}
		followsCode = rights == readAndExecute
	}
	return 0
}
