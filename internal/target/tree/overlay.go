package tree

import (
	"errors"
	"io/fs"
	"maps"
	"slices"
	"time"
)

// Overlay returns a view of the tree whose changes stay in memory. It looks at
// each file below it once, so it must not outlive a change to the real files.
func (t *Tree) Overlay() (*Tree, *Writer) {
	layer := &overlay{style: t.Style, changes: map[string]*node{}}
	if parent, isOverlay := t.source.(*overlay); isOverlay {
		layer.below = parent.below
		layer.computed = parent.computed
		layer.changes = maps.Clone(parent.changes)
		layer.removed = slices.Clip(parent.removed)
	} else {
		layer.below = newMemory(t.source)
		layer.computed = map[any][]computation{}
	}
	files := &Tree{t.Style, layer}
	return files, &Writer{files, layer}
}

// overlay is a Source, an Examiner and a Sink.
type overlay struct {
	style Style
	below Source
	// computed has the last results of Reuse for each key. The overlays of one tree share it.
	computed map[any][]computation
	// changes is keyed by resolved path. A nil node marks a removal.
	changes map[string]*node
	// removed lists the folders that have been removed. Nothing of what they held shows, even if they are made again.
	removed []string
	// isFixed means that nobody has the overlay's Writer.
	isFixed bool
}

type node struct {
	Info
	name    string
	content []byte
}

func (o *overlay) Lstat(resolved string) (Info, error) {
	changed, isChanged := o.changes[o.style.resolvedKey(resolved)]
	switch {
	case changed != nil:
		return changed.Info, nil
	case isChanged || o.isRemoved(resolved):
		return Info{}, &fs.PathError{Op: "stat", Path: resolved, Err: fs.ErrNotExist}
	}
	return o.below.Lstat(resolved)
}

func (o *overlay) Open(resolved string) (File, error) {
	if changed := o.changes[o.style.resolvedKey(resolved)]; changed != nil {
		return InMemory(changed.content), nil
	}
	return o.below.Open(resolved)
}

func (o *overlay) Examine(resolved string, question Question) (string, error) {
	if changed := o.changes[o.style.resolvedKey(resolved)]; changed != nil {
		return question.Of(changed.content), nil
	}
	return examine(o.below, resolved, question)
}

func (o *overlay) ReadDir(resolved string) ([]Entry, error) {
	below, err := o.below.ReadDir(resolved)
	if err != nil && !IsAbsent(err) {
		return nil, err
	}
	if o.isRemoved(resolved) {
		below = nil
	}
	if !o.hasChangesIn(resolved) {
		return below, nil
	}
	entries := map[string]Entry{}
	for _, entry := range below {
		entries[o.style.Key(o.style.Path(resolved, entry.Name))] = entry
	}
	for key, changed := range o.changes {
		if changed == nil {
			delete(entries, key)
		} else if o.style.Equal(o.style.Dir(key), resolved) {
			entries[key] = Entry{changed.name, changed.Mode.Type()}
		}
	}
	return slices.Collect(maps.Values(entries)), nil
}

func (o *overlay) isRemoved(resolved string) bool {
	return slices.ContainsFunc(o.removed, func(folder string) bool { return o.style.IsWithin(resolved, folder) })
}

func (o *overlay) hasChangesIn(dir string) bool {
	for key := range o.changes {
		if !o.style.IsWindows() && parentOf(key) == dir || o.style.IsWindows() && o.style.Equal(o.style.Dir(key), dir) {
			return true
		}
	}
	return false
}

func (o *overlay) put(resolved string, info Info, content []byte) error {
	info.Mode = o.style.storedMode(info.Mode)
	info.Size = int64(len(content))
	info.ModTime = time.Now()
	o.changes[o.style.Key(resolved)] = &node{Info: info, name: o.style.Base(resolved), content: content}
	return nil
}

func (o *overlay) WriteFile(resolved string, content []byte, mode fs.FileMode) error {
	return o.put(resolved, Info{Mode: mode}, content)
}

func (o *overlay) Symlink(target, resolved string) error {
	return o.put(resolved, Info{Mode: fs.ModeSymlink | 0o777, Link: target}, nil)
}

func (o *overlay) Mkdir(resolved string, mode fs.FileMode) error {
	return o.put(resolved, Info{Mode: fs.ModeDir | mode}, nil)
}

// Remove takes a folder with all that is in it.
func (o *overlay) Remove(resolved string) error {
	if info, _ := o.Lstat(resolved); info.Mode.IsDir() {
		o.removed = append(o.removed, resolved)
		maps.DeleteFunc(o.changes, func(key string, _ *node) bool { return o.style.IsWithin(key, resolved) })
	}
	o.changes[o.style.Key(resolved)] = nil
	return nil
}

// Only a probe renames files or sets their attributes, and it never works on an overlay.

func (o *overlay) Rename(string, string) error { return errors.ErrUnsupported }
func (o *overlay) Tidy(string)                 {}
