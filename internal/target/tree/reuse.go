package tree

import (
	"bytes"
	"errors"
	"maps"
	"path"
)

// Reuse returns compute(t), or what it gave under the same key for another overlay of the same Remembering tree, if
// the two agree in all that it looked at. Most pools change few of an image's files, so this saves most of their work.
// The result must follow from the key and the files alone, and callers must not change it.
func Reuse[T any](t *Tree, key any, compute func(*Tree) (T, error)) (T, error) {
	layer, isOverlay := t.source.(*overlay)
	// On Windows a path is not resolved step by step, so a change to one of its folders would go unseen.
	if !isOverlay || t.IsWindows() {
		return compute(t)
	}
	shared, isShared := layer.below.(*memory)
	if !isShared {
		return compute(t)
	}
	for _, earlier := range shared.computed[key] {
		if maps.EqualFunc(earlier.changes, earlier.relevantIn(layer), isSame) {
			return earlier.result.(T), nil
		}
	}
	record := &computation{overlay: layer, paths: map[string]bool{}, listed: map[string]bool{}}
	result, err := compute(&Tree{t.Style, record})
	if err == nil && !record.isIncomplete {
		record.result = result
		record.changes = record.relevantIn(layer)
		// A few are kept, because the image by itself, a control plane and the workers take turns.
		const mostKept = 4
		kept := shared.computed[key]
		shared.computed[key] = append(kept[max(len(kept)+1-mostKept, 0):], record)
	}
	return result, err
}

// computation is a Source that notes what it is asked. A file is always looked up before it is read.
type computation struct {
	*overlay
	paths, listed map[string]bool
	// isIncomplete means that a profile lacked something, of which it must hear each time.
	isIncomplete bool

	result any
	// changes are those of the overlay that the result depends on.
	changes map[string]*node
}

func (c *computation) note(err error) {
	c.isIncomplete = c.isIncomplete || errors.Is(err, ErrNotCollected)
}

func (c *computation) Lstat(resolved string) (Info, error) {
	c.paths[resolved] = true
	info, err := c.overlay.Lstat(resolved)
	c.note(err)
	return info, err
}

func (c *computation) ReadDir(resolved string) ([]Entry, error) {
	c.listed[resolved] = true
	entries, err := c.overlay.ReadDir(resolved)
	c.note(err)
	return entries, err
}

func (c *computation) Open(resolved string) (File, error) {
	file, err := c.overlay.Open(resolved)
	c.note(err)
	return file, err
}

func (c *computation) Examine(resolved string, question Question) (string, error) {
	answer, err := c.overlay.Examine(resolved, question)
	c.note(err)
	return answer, err
}

func (c *computation) relevantIn(layer *overlay) map[string]*node {
	relevant := map[string]*node{}
	for name, changed := range layer.changes {
		if c.paths[name] || c.listed[parentOf(name)] {
			relevant[name] = changed
		}
	}
	return relevant
}

// parentOf is path.Dir for a path that is clean already.
func parentOf(resolved string) string {
	dir, _ := path.Split(resolved)
	return dir[:max(len(dir)-1, 1)]
}

func isSame(a, b *node) bool {
	if a == nil || b == nil {
		return a == b
	}
	return a.Mode == b.Mode && a.Link == b.Link && bytes.Equal(a.content, b.content)
}
