package target

import (
	"io"
	"strings"

	"github.com/kubeletsvc/packer-plugin-kubelet/internal/target/tree"
)

// Lacks reports whether a file is known not to exist. !Exists is also true in a folder that we may not enter.
func (t *Target) Lacks(name string) bool {
	_, err := t.Files.Stat(name)
	return tree.IsAbsent(err)
}

// Glob lists the matches of each pattern in turn.
func (t *Target) Glob(patterns ...string) []string {
	var names []string
	for _, pattern := range patterns {
		matches, _ := t.Files.Glob(pattern)
		names = append(names, matches...)
	}
	return names
}

// KernelFile reads a file under /proc or /sys, which has content although its size is zero.
// It returns "" if that cannot be done.
func (t *Target) KernelFile(name string) string {
	file, err := t.Files.Open(name)
	if err != nil {
		return ""
	}
	defer file.Close()
	content, _ := io.ReadAll(io.LimitReader(file, tree.MaxTextSize))
	return strings.TrimSpace(string(content))
}
