package tree

import "slices"

// Remembering returns a view of the tree that looks each path up only once, and lists each folder only once.
// It is for many inspections of one image, and must not outlive a change to the files.
func (t *Tree) Remembering() *Tree {
	return &Tree{t.Style, &memory{t.source, map[string]answer[Info]{}, map[string]answer[[]Entry]{}}}
}

type answer[T any] struct {
	value T
	err   error
}

// memory is a Source.
type memory struct {
	Source
	infos    map[string]answer[Info]
	listings map[string]answer[[]Entry]
}

func (m *memory) Lstat(resolved string) (Info, error) {
	return recall(m.infos, resolved, m.Source.Lstat)
}

func (m *memory) ReadDir(resolved string) ([]Entry, error) {
	entries, err := recall(m.listings, resolved, m.Source.ReadDir)
	return slices.Clone(entries), err
}

func recall[T any](answers map[string]answer[T], path string, ask func(string) (T, error)) (T, error) {
	known, isKnown := answers[path]
	if !isKnown {
		known.value, known.err = ask(path)
		answers[path] = known
	}
	return known.value, known.err
}
