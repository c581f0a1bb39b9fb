package tree

import (
	"errors"
	"slices"
)

// Remembering returns a view of the tree that looks each path up, reads each small file, lists each folder and
// answers each question only once. It is for many inspections of one image, and must not outlive a change to it.
func (t *Tree) Remembering() *Tree {
	if layer, isOverlay := t.source.(*overlay); isOverlay {
		if _, remembersAlready := layer.below.(*memory); remembersAlready {
			return t
		}
	}
	remembering := &Tree{t.Style, &memory{
		Source:   t.source,
		infos:    map[string]answer[Info]{},
		listings: map[string]answer[[]Entry]{},
		answers:  map[string]answer[string]{},
		computed: map[any][]*computation{},
	}}
	// The overlays that are made from this one share the files that it has read.
	files, _ := remembering.Overlay()
	return files
}

type answer[T any] struct {
	value T
	err   error
}

// memory is a Source and an Examiner.
type memory struct {
	Source
	infos    map[string]answer[Info]
	listings map[string]answer[[]Entry]
	answers  map[string]answer[string]
	// computed has the last results of Reuse for each key.
	computed map[any][]*computation
}

func (m *memory) Lstat(resolved string) (Info, error) {
	return recall(m.infos, resolved, m.Source.Lstat)
}

func (m *memory) ReadDir(resolved string) ([]Entry, error) {
	entries, err := recall(m.listings, resolved, m.Source.ReadDir)
	return slices.Clone(entries), err
}

func (m *memory) Examine(resolved string, question Question) (string, error) {
	return recall(m.answers, question.Name+"\x00"+resolved, func(string) (string, error) {
		return examine(m.Source, resolved, question)
	})
}

func recall[T any](answers map[string]answer[T], key string, ask func(string) (T, error)) (T, error) {
	known, isKnown := answers[key]
	// A profile must hear of every request that it cannot answer, so that each inspection learns of its own.
	if !isKnown || errors.Is(known.err, ErrNotCollected) {
		known.value, known.err = ask(key)
		answers[key] = known
	}
	return known.value, known.err
}
