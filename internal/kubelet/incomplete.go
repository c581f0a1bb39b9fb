package kubelet

import (
	"io"
	"strings"

	"github.com/kubeletsvc/packer-plugin-kubelet/internal/target"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/target/program"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/target/tree"
)

// WhyIncomplete says what shows that a program's download went wrong, or returns "". It does not run the program.
func WhyIncomplete(t *target.Target, name string) string {
	isExe := t.Files.IsWindows() && strings.HasSuffix(strings.ToLower(name), ".exe")
	// A file that cannot be opened may keep its content elsewhere, so its size proves nothing.
	why, _ := t.Files.Examine(name, tree.Question{Name: "incomplete", Answer: func(content *io.SectionReader) string {
		switch header := program.ReadHeader(content); {
		case content.Size() == 0:
			return "the file is empty"
		case isExe && header.Architecture != "":
			return "it is built for Linux"
		case isExe && !header.IsWindows:
			return "it is no Windows program, and may be the error page of a download"
		case header.LeastSize > uint64(content.Size()):
			return "the file is cut short"
		}
		return ""
	}})
	return why
}
