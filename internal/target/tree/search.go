package tree

import (
	"bytes"
	"io"

	"github.com/kubeletsvc/packer-plugin-kubelet/internal/target/program"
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
	// In kubelet, starting after the code saves reading 30 MB.
	start := int64(min(program.ReadHeader(file).ConstantsAt, uint64(info.Size)))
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
