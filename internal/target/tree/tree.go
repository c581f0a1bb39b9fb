// Package tree is a target's file system. A Tree only reads: links resolve inside
// its root, and reads are bounded. A Writer makes changes, each of them atomic.
package tree

import (
	"fmt"
	"path"
	"strings"
	"syscall"
)

// MaxLinks is how many links one path may pass through, as on Linux.
const MaxLinks = 40

// Null is where a link that masks a file points.
const Null = "/dev/null"

// Tree takes and returns paths as the target sees them.
type Tree struct {
	Style
	source Source
}

// New returns the tree under a folder of this machine; "" is the machine's own.
func New(style Style, root string) *Tree { return &Tree{style, disk{style, root}} }

// FromSource returns the tree whose files a Source supplies.
func FromSource(style Style, source Source) *Tree { return &Tree{style, source} }

// NewWritable is New with the means to change the files.
func NewWritable(style Style, root string) (*Tree, *Writer) {
	files := New(style, root)
	return files, &Writer{files, disk{style, root}}
}

// Resolve follows every link in name without leaving the root. The result need
// not exist. Windows has no root to leave, so it follows its own links.
func (t *Tree) Resolve(name string) (string, error) {
	if t.IsWindows() {
		return t.Path(name), nil
	}
	resolved := "/"
	pending := name
	for links := 0; pending != ""; {
		var part string
		part, pending, _ = strings.Cut(pending, "/")
		if part == ".." {
			resolved = path.Dir(resolved)
		}
		if part == "" || part == "." || part == ".." {
			continue
		}
		next := childOf(resolved, part, name)
		info, err := t.source.Lstat(next)
		if err != nil && !IsAbsent(err) {
			return "", err
		}
		if info.Link == "" {
			resolved = next
			continue
		}
		links++
		if links > MaxLinks {
			return "", fmt.Errorf("%s passes through over %d links; remove the loop: %w", name, MaxLinks, syscall.ELOOP)
		}
		if path.IsAbs(info.Link) {
			resolved = "/"
		}
		pending = info.Link + "/" + pending
	}
	return resolved, nil
}

// childOf joins a folder and a name in it. Usually that is the start of the whole path, and needs no new string.
func childOf(folder, name, whole string) string {
	folder = strings.TrimSuffix(folder, "/")
	rest, isInFolder := strings.CutPrefix(whole, folder)
	if isInFolder && strings.HasPrefix(rest, "/") && strings.HasPrefix(rest[1:], name) {
		return whole[:len(folder)+1+len(name)]
	}
	return folder + "/" + name
}

// ResolveParent follows every link but the last element.
func (t *Tree) ResolveParent(name string) (string, error) {
	dir, err := t.Resolve(t.Dir(name))
	if err != nil || t.Equal(name, t.Dir(name)) {
		return dir, err
	}
	return t.Path(dir, t.Base(name)), nil
}

// Same reports whether two paths lead to one place.
func (t *Tree) Same(a, b string) bool {
	resolvedA, errA := t.Resolve(a)
	resolvedB, errB := t.Resolve(b)
	return errA == nil && errB == nil && t.Equal(resolvedA, resolvedB)
}

// MissingDirs lists dir and its ancestors that do not exist, outermost first.
func (t *Tree) MissingDirs(dir string) ([]string, error) {
	dir, err := t.Resolve(dir)
	if err != nil || t.Exists(dir) || t.Equal(dir, t.Dir(dir)) {
		return nil, err
	}
	outer, err := t.MissingDirs(t.Dir(dir))
	return append(outer, dir), err
}
