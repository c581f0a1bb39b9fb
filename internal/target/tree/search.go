package tree

import (
	"bytes"
	"io"
	"strconv"

	"github.com/kubeletsvc/packer-plugin-kubelet/internal/target/program"
)

const searchWindow = 1 << 20

// Contains reports whether a file of up to MaxProgramSize holds the text.
func (t *Tree) Contains(name, needle string) bool {
	answer, _ := t.Examine(name, Question{Name: "contains " + needle, Answer: func(content *io.SectionReader) string {
		holdsNeedle := func(window []byte) bool { return bytes.Contains(window, []byte(needle)) }
		return strconv.FormatBool(Search(content, MaxProgramSize, len(needle), holdsNeedle))
	}})
	return answer == "true"
}

// Search shows a file of up to limit bytes to isFound piece by piece, until that says yes. The pieces overlap, so that
// a text of up to longest bytes is whole in one of them. A Linux program's machine code is left out.
func Search(file *io.SectionReader, limit int64, longest int, isFound func(window []byte) bool) bool {
	size := file.Size()
	if size > limit {
		return false
	}
	buffer := make([]byte, min(size, int64(searchWindow+longest)))
	kept := 0
	// In kubelet, starting after the code saves reading 30 MB.
	start := int64(min(program.ReadHeader(file).ConstantsAt, uint64(size)))
	content := io.NewSectionReader(file, start, size-start)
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
