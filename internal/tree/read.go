package tree

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"os"
	"path"
	"slices"
	"strings"
	"syscall"
)

// Size limits, far above real use.
const (
	MaxTextSize    = 1 << 20
	MaxProgramSize = 64 << 20
)

// ErrRefused marks a file that is too large, or is a FIFO or a device.
var ErrRefused = errors.New("refused to read")

// Lstat describes name itself, even if it is a link.
func (t *Tree) Lstat(name string) (Info, error) {
	resolved, err := t.resolveParent(name)
	if err != nil {
		return Info{}, err
	}
	return t.lstat(resolved)
}

// Stat describes what name leads to.
func (t *Tree) Stat(name string) (Info, error) {
	resolved, err := t.Resolve(name)
	if err != nil {
		return Info{}, err
	}
	return t.lstat(resolved)
}

// Exists reports whether name leads to anything.
func (t *Tree) Exists(name string) bool {
	_, err := t.Stat(name)
	return err == nil
}

// IsExecutable reports whether name leads to a file that can be run.
func (t *Tree) IsExecutable(name string) bool {
	info, err := t.Stat(name)
	return err == nil && info.Mode.IsRegular() && info.Mode&0o111 != 0
}

// regularFile resolves a name, and refuses what could hang a reader.
func (t *Tree) regularFile(name string) (resolved string, info Info, err error) {
	if resolved, err = t.Resolve(name); err != nil || resolved == Null {
		return resolved, info, err
	}
	switch info, err = t.lstat(resolved); {
	case err != nil:
	case info.Mode.IsDir():
		err = &fs.PathError{Op: "read", Path: name, Err: syscall.EISDIR}
	case !info.Mode.IsRegular():
		err = fmt.Errorf("%w %s: it is a FIFO, socket or device; put a regular file there", ErrRefused, name)
	}
	return resolved, info, err
}

// Open opens a regular file on disk, of any size.
func (t *Tree) Open(name string) (*os.File, error) {
	resolved, _, err := t.regularFile(name)
	if err != nil {
		return nil, err
	}
	return os.Open(t.native(resolved))
}

// ReadFile reads a text file of up to MaxTextSize.
func (t *Tree) ReadFile(name string) ([]byte, error) { return t.ReadUpTo(name, MaxTextSize) }

// ReadUpTo reads a whole file, or refuses it if it is over the limit. A link to
// /dev/null reads as empty, in any root. The caller must not change the result.
func (t *Tree) ReadUpTo(name string, limit int64) ([]byte, error) {
	resolved, info, err := t.regularFile(name)
	if err != nil || resolved == Null {
		return nil, err
	}
	if info.Size > limit {
		return nil, fmt.Errorf("%w %s: it is over the limit of %d MiB", ErrRefused, name, limit>>20)
	}
	if n, ok := t.overlaid(resolved); ok {
		return n.content, nil
	}
	if t.seen != nil && t.seen.contents[resolved] != nil {
		return t.seen.contents[resolved], nil
	}
	// Reading no more than the size keeps a file under /proc, which has none, from being endless.
	content := make([]byte, info.Size)
	err = retryBusy(func() error {
		file, err := os.OpenFile(t.native(resolved), readFlags, 0)
		if err != nil {
			return err
		}
		defer file.Close()
		_, err = io.ReadFull(file, content)
		return err
	})
	if t.seen != nil && err == nil {
		t.seen.contents[resolved] = content
	}
	return content, err
}

// Contains reports whether a file of up to MaxProgramSize holds the text.
func (t *Tree) Contains(name, needle string) bool {
	content, err := t.ReadUpTo(name, MaxProgramSize)
	return err == nil && bytes.Contains(content, []byte(needle))
}

// Entry is one name in a folder.
type Entry struct {
	Name string
	Type fs.FileMode
}

// ReadDir lists a folder in name order. One that is absent is empty.
func (t *Tree) ReadDir(name string) ([]Entry, error) {
	resolved, err := t.Resolve(name)
	if err != nil {
		return nil, err
	}
	if info, err := t.lstat(resolved); IsAbsent(err) || err == nil && !info.Mode.IsDir() {
		return nil, nil
	}
	onDisk, err := os.ReadDir(t.native(resolved))
	if err != nil && !IsAbsent(err) {
		return nil, err
	}
	entries := map[string]Entry{}
	for _, entry := range onDisk {
		entries[t.key(t.Path(resolved, entry.Name()))] = Entry{entry.Name(), entry.Type()}
	}
	for key, n := range t.overlay {
		if n == nil {
			delete(entries, key)
		} else if t.Equal(t.Dir(key), resolved) {
			entries[key] = Entry{n.name, n.Mode.Type()}
		}
	}
	return slices.SortedFunc(maps.Values(entries), func(a, b Entry) int { return strings.Compare(a.Name, b.Name) }), nil
}

// Glob expands an absolute POSIX pattern as glob(3) does.
func (t *Tree) Glob(pattern string) ([]string, error) {
	matches := []string{"/"}
	for part := range strings.SplitSeq(strings.Trim(pattern, "/"), "/") {
		var next []string
		for _, dir := range matches {
			if !strings.ContainsAny(part, `*?[\`) {
				next = append(next, path.Join(dir, part))
				continue
			}
			entries, err := t.ReadDir(dir)
			if err != nil {
				return nil, err
			}
			for _, entry := range entries {
				hidden := strings.HasPrefix(entry.Name, ".") && !strings.HasPrefix(part, ".")
				if ok, _ := path.Match(strings.ReplaceAll(part, "[!", "[^"), entry.Name); ok && !hidden {
					next = append(next, path.Join(dir, entry.Name))
				}
			}
		}
		matches = next
	}
	slices.Sort(matches)
	return slices.DeleteFunc(matches, func(name string) bool {
		_, err := t.Lstat(name)
		return IsAbsent(err)
	}), nil
}
