package tree

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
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
	resolved, err := t.ResolveParent(name)
	if err != nil {
		return Info{}, err
	}
	return t.source.Lstat(resolved)
}

// Stat describes what name leads to.
func (t *Tree) Stat(name string) (Info, error) {
	resolved, err := t.Resolve(name)
	if err != nil {
		return Info{}, err
	}
	return t.source.Lstat(resolved)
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

// findRegular refuses a folder, and any special file that could hang a reader.
func (t *Tree) findRegular(name string) (resolved string, info Info, err error) {
	resolved, err = t.Resolve(name)
	if err != nil || resolved == Null {
		return resolved, Info{}, err
	}
	info, err = t.source.Lstat(resolved)
	switch {
	case err != nil:
	case info.Mode.IsDir():
		err = &fs.PathError{Op: "read", Path: name, Err: syscall.EISDIR}
	case !info.Mode.IsRegular():
		err = fmt.Errorf("%w %s: it is a FIFO, socket or device; put a regular file there", ErrRefused, name)
	}
	return resolved, info, err
}

// Open opens a regular file of any size.
func (t *Tree) Open(name string) (File, error) {
	resolved, _, err := t.findRegular(name)
	switch {
	case err != nil:
		return nil, err
	case resolved == Null:
		return InMemory(nil), nil
	}
	return t.source.Open(resolved)
}

// ReadFile reads a text file of up to MaxTextSize.
func (t *Tree) ReadFile(name string) ([]byte, error) { return t.ReadUpTo(name, MaxTextSize) }

// ReadUpTo reads a whole file, or refuses it if it is over the limit. A link to
// /dev/null reads as empty, in any root.
func (t *Tree) ReadUpTo(name string, limit int64) ([]byte, error) {
	resolved, info, err := t.findRegular(name)
	switch {
	case err != nil:
		return nil, err
	case resolved == Null:
		return []byte{}, nil
	case info.Size > limit:
		return nil, fmt.Errorf("%w %s: it is over the limit of %d MiB", ErrRefused, name, limit>>20)
	}
	return readWhole(t.source, resolved, info.Size)
}

// readWhole reads no more than the size, which keeps a file under /proc, which has none, from being endless.
func readWhole(source Source, resolved string, size int64) ([]byte, error) {
	file, err := source.Open(resolved)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	content := make([]byte, size)
	_, err = io.ReadFull(file, content)
	return content, err
}

// ReadDir lists a folder in name order. One that is absent is empty.
func (t *Tree) ReadDir(name string) ([]Entry, error) {
	resolved, err := t.Resolve(name)
	if err != nil {
		return nil, err
	}
	info, err := t.source.Lstat(resolved)
	if IsAbsent(err) || err == nil && !info.Mode.IsDir() {
		return nil, nil
	}
	entries, err := t.source.ReadDir(resolved)
	byName := func(a, b Entry) int { return strings.Compare(a.Name, b.Name) }
	return slices.SortedFunc(slices.Values(entries), byName), err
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
				matched, _ := path.Match(strings.ReplaceAll(part, "[!", "[^"), entry.Name)
				if matched && !hidden {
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
