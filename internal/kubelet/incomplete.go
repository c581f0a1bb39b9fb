package kubelet

import (
	"io"

	"github.com/kubeletsvc/packer-plugin-kubelet/internal/target"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/target/program"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/target/tree"
)

// WhyIncomplete says what shows that a program's download broke off, or returns "". It does not run the program.
func WhyIncomplete(t *target.Target, name string) string {
	// A file that cannot be opened may keep its content elsewhere, so its size proves nothing.
	why, _ := t.Files.Examine(name, tree.Question{Name: "incomplete", Answer: func(content *io.SectionReader) string {
		switch {
		case content.Size() == 0:
			return "the file is empty"
		case program.ReadHeader(content).LeastSize > uint64(content.Size()):
			return "the file is cut short"
		}
		return ""
	}})
	return why
}
