package tree

import (
	"bytes"
	"errors"
	"maps"
	"path"
)

// Reuse returns compute(t), or what it gave under the same key for another overlay of the same tree, if
// the two agree in all that it looked at. Most pools change few of an image's files, so this saves most of their work.
// The result must follow from the key and the files alone, and callers must not change it.
func Reuse[T any](t *Tree, key any, compute func(*Tree) (T, error)) (T, error) {
	layer, isOverlay := t.source.(*overlay)
	// On Windows a path is not resolved step by step, so a change to one of its folders would go unseen.
	if !isOverlay || t.IsWindows() {
		return compute(t)
	}
	kept := layer.computed[key]
	for _, earlier := range kept {
		if maps.EqualFunc(earlier.changes, earlier.relevantIn(layer), isSame) {
			return earlier.result.(T), nil
		}
	}
	record := computation{paths: map[string]bool{}, listed: map[string]bool{}}
	// A profile must hear each time of what it lacks.
	lackedSomething := false
	result, err := compute(&Tree{t.Style, Watch(layer, func(kind Request, resolved string, err error) {
		record.paths[resolved] = true
		if kind == List {
			record.listed[resolved] = true
		}
		lackedSomething = lackedSomething || errors.Is(err, ErrNotCollected)
	})})
	if err == nil && !lackedSomething {
		record.result = result
		record.changes = record.relevantIn(layer)
		// A few are kept, because the image by itself, a control plane and the workers take turns.
		const mostKept = 4
		layer.computed[key] = append(kept[max(len(kept)+1-mostKept, 0):], record)
	}
	return result, err
}

// computation is a result, and what it was worked out from.
type computation struct {
	result        any
	paths, listed map[string]bool
	// changes are those of the overlay that the result depends on.
	changes map[string]*node
}

func (c computation) relevantIn(layer *overlay) map[string]*node {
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
