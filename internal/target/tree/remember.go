package tree

import "errors"

// Remembering returns a view of the tree that asks for nothing twice, as an overlay does. It is for many inspections
// of one image, and must not outlive a change to it. The overlays that are made from it share what it has read.
func (t *Tree) Remembering() *Tree {
	files, _ := t.Overlay()
	files.source.(*overlay).isFixed = true
	return files
}

// memory is a Source and an Examiner that looks each path up, reads each small file, lists each folder and answers
// each question only once.
type memory struct {
	source   Source
	infos    map[string]answer[Info]
	contents map[string]answer[[]byte]
	listings map[string]answer[[]Entry]
	answers  map[string]answer[string]
}

type answer[T any] struct {
	value T
	err   error
}

func newMemory(source Source) *memory {
	return &memory{
		source:   source,
		infos:    map[string]answer[Info]{},
		contents: map[string]answer[[]byte]{},
		listings: map[string]answer[[]Entry]{},
		answers:  map[string]answer[string]{},
	}
}

func (m *memory) Lstat(resolved string) (Info, error) {
	return recall(m.infos, resolved, m.source.Lstat)
}

func (m *memory) ReadDir(resolved string) ([]Entry, error) {
	return recall(m.listings, resolved, m.source.ReadDir)
}

func (m *memory) Open(resolved string) (File, error) {
	info, _ := m.Lstat(resolved)
	if info.Size == 0 || info.Size > MaxTextSize {
		return m.source.Open(resolved)
	}
	content, err := recall(m.contents, resolved, func(string) ([]byte, error) {
		return readWhole(m.source, resolved, info.Size)
	})
	return InMemory(content), err
}

func (m *memory) Examine(resolved string, question Question) (string, error) {
	return recall(m.answers, question.Name+"\x00"+resolved, func(string) (string, error) {
		return examine(m.source, resolved, question)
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
