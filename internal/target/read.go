package target

import (
	"io"
	"slices"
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
	type globKey string
	names, _ := Reuse(t, globKey(strings.Join(patterns, "\n")), func(t *Target) (names []string, _ error) {
		for _, pattern := range patterns {
			matches, _ := t.Files.Glob(pattern)
			names = append(names, matches...)
		}
		return names, nil
	})
	return slices.Clone(names)
}

// Reuse is tree.Reuse for what is worked out from a target's files.
func Reuse[T any](t *Target, key any, compute func(*Target) (T, error)) (T, error) {
	return tree.Reuse(t.Files, key, func(files *tree.Tree) (T, error) {
		view := *t
		view.Files = files
		return compute(&view)
	})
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
