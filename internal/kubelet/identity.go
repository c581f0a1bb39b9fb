package kubelet

import (
	"bytes"
	"io"
	"strings"

	"github.com/kubeletsvc/packer-plugin-kubelet/internal/target"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/target/tree"
)

// WhyNotKubelet says what shows that a program is something else, or returns "". It does not run the program.
func WhyNotKubelet(t *target.Target, program string) string {
	why, _ := t.Files.Examine(program, tree.Question{Name: "not kubelet", Answer: whyNotKubelet})
	return why
}

func whyNotKubelet(content *io.SectionReader) string {
	const (
		// Go's linker names the main package at the start of the build information, after a marker that ends so.
		marker      = "\xe6\xd6\x18\xe6path\t"
		longestText = 256
		limit       = 1 << 30
	)
	var mainPackage string
	var wasRead, hasKubeletsFlag bool
	tree.Search(content, limit, longestText, func(window []byte) bool {
		wasRead = true
		hasKubeletsFlag = hasKubeletsFlag || bytes.Contains(window, []byte("exit-on-lock-contention"))
		_, information, _ := bytes.Cut(window, []byte(marker))
		line, _, isWhole := bytes.Cut(information[:min(len(information), longestText)], []byte("\n"))
		if isWhole {
			mainPackage = string(line)
		}
		return isWhole
	})
	switch {
	case !wasRead || strings.Contains(mainPackage, "kubelet"):
		return ""
	case strings.Contains(mainPackage, "/"):
		return "it is " + mainPackage
	case hasKubeletsFlag || findStamp(content) != "":
		return ""
	}
	return "it is another program, a script, or a download that is cut short"
}

// LacksExecuteBit reports whether a file is there and may not be run, as after a download.
func LacksExecuteBit(t *target.Target, program string) bool {
	info, err := t.Files.Stat(program)
	return err == nil && info.Mode.IsRegular() && !t.Files.IsExecutable(program)
}
