package kubelet

import (
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/target"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/target/program"
)

// WhyIncomplete says what shows that a program's download broke off, or returns "". It does not run the program.
func WhyIncomplete(t *target.Target, name string) string {
	info, err := t.Files.Stat(name)
	if err != nil {
		return ""
	}
	// A file that cannot be opened may keep its content elsewhere, so its size proves nothing.
	file, err := t.Files.Open(name)
	if err != nil {
		return ""
	}
	defer file.Close()
	switch {
	case info.Size == 0:
		return "the file is empty"
	case program.ReadHeader(file).LeastSize > uint64(info.Size):
		return "the file is cut short"
	}
	return ""
}
