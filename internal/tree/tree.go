// Package tree is a guest's file system. Links resolve inside its root, reads
// are bounded, writes are atomic, and a rehearsal keeps writes in memory.
package tree

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path"
	"path/filepath"
	"runtime"
	"strings"
	"syscall"
	"time"
)

// MaxLinks is how many links one path may pass through, as on Linux.
const MaxLinks = 40

// Null is where a link that masks a file points.
const Null = "/dev/null"

// Tree takes and returns paths as the guest sees them.
type Tree struct {
	Style
	root string
	// overlay holds a rehearsal's changes by resolved path; nil marks a removal.
	overlay map[string]*node
	// seen holds what a rehearsal has read from the disk. Those made from it share this.
	seen *snapshot
}

type snapshot struct {
	infos    map[string]Info
	contents map[string][]byte
}

// Info describes a file, folder or link.
type Info struct {
	Mode    fs.FileMode
	Size    int64
	ModTime time.Time
	Link    string
}

type node struct {
	Info
	name    string
	content []byte
}

// New returns the tree under a folder of this machine; "" is the machine's own.
func New(style Style, root string) *Tree {
	return &Tree{Style: style, root: root}
}

// Rehearsal returns a view of the tree whose writes change nothing on disk. It
// reads each file once, so it must not outlive a change to the real tree.
func (t *Tree) Rehearsal() *Tree {
	overlay := map[string]*node{}
	maps.Copy(overlay, t.overlay)
	return &Tree{Style: t.Style, root: t.root, overlay: overlay, seen: cmp.Or(t.seen, &snapshot{map[string]Info{}, map[string][]byte{}})}
}

// Resolve follows every link in name without leaving the root. The result need
// not exist. Windows has no root to leave, so it follows its own links.
func (t *Tree) Resolve(name string) (string, error) {
	if t.IsWindows() {
		return t.Path(name), nil
	}
	resolved, pending := "/", strings.Split(name, "/")
	for links := 0; len(pending) > 0; {
		part, next := pending[0], strings.TrimSuffix(resolved, "/")+"/"+pending[0]
		if pending = pending[1:]; part == "" || part == "." || part == ".." {
			resolved = path.Clean(next)
			continue
		}
		info, err := t.lstat(next)
		if err != nil && !IsAbsent(err) {
			return "", err
		}
		if info.Link == "" {
			resolved = next
			continue
		}
		if links++; links > MaxLinks {
			return "", fmt.Errorf("%s passes through over %d links; remove the loop: %w", name, MaxLinks, syscall.ELOOP)
		}
		if path.IsAbs(info.Link) {
			resolved = "/"
		}
		pending = append(strings.Split(info.Link, "/"), pending...)
	}
	return resolved, nil
}

// resolveParent follows every link but the last element.
func (t *Tree) resolveParent(name string) (string, error) {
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

// native maps a resolved path to this machine.
func (t *Tree) native(resolved string) string {
	if t.root == "" {
		return resolved
	}
	// A Windows tree under a root is a test's stand-in for a Windows guest.
	if t.IsWindows() {
		resolved = strings.NewReplacer(":", "", `\`, "/").Replace(t.key(resolved))
	}
	return filepath.Join(t.root, resolved)
}

func (t *Tree) overlaid(resolved string) (*node, bool) {
	if t.IsWindows() {
		resolved = t.key(resolved)
	}
	n, ok := t.overlay[resolved]
	return n, ok
}

func (t *Tree) lstat(resolved string) (Info, error) {
	if n, ok := t.overlaid(resolved); ok {
		if n == nil {
			return Info{}, &fs.PathError{Op: "stat", Path: resolved, Err: fs.ErrNotExist}
		}
		return n.Info, nil
	}
	if t.seen == nil {
		return t.lstatOnDisk(resolved)
	}
	info, ok := t.seen.infos[resolved]
	if ok {
		return info, nil
	}
	info, err := t.lstatOnDisk(resolved)
	if err == nil {
		t.seen.infos[resolved] = info
	}
	return info, err
}

func (t *Tree) lstatOnDisk(resolved string) (Info, error) {
	stat := os.Lstat
	if runtime.GOOS == "windows" {
		stat = os.Stat
	}
	native, err := stat(t.native(resolved))
	if err != nil {
		return Info{}, err
	}
	info := Info{Mode: t.storedMode(native.Mode()), Size: native.Size(), ModTime: native.ModTime()}
	if native.Mode()&fs.ModeSymlink != 0 {
		info.Link, err = os.Readlink(t.native(resolved))
	}
	return info, err
}

// storedMode hides the permission bits that Windows does not keep.
func (t *Tree) storedMode(mode fs.FileMode) fs.FileMode {
	if t.IsWindows() {
		return mode.Type() | 0o755
	}
	return mode
}

// IsAbsent reports whether err says that nothing is at the path.
func IsAbsent(err error) bool {
	return errors.Is(err, fs.ErrNotExist) || errors.Is(err, syscall.ENOTDIR)
}
