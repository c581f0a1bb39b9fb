package tree

import "io"

// Request is a kind of call to a Source.
type Request int

// The kinds of request.
const (
	LookUp Request = iota
	List
	Read
)

// Watch returns a Source that tells onRequest how each request ended, and of each later read of a file that fails.
func Watch(source Source, onRequest func(kind Request, resolved string, err error)) Source {
	return watcher{source, onRequest}
}

// Watching returns a view of the tree that tells onRead about each file that is opened, each folder that is
// listed, and each name that cannot be looked up.
func (t *Tree) Watching(onRead func(resolved string, err error)) *Tree {
	onRequest := func(kind Request, resolved string, err error) {
		if kind != LookUp || err != nil {
			onRead(resolved, err)
		}
	}
	if layer, isOverlay := t.source.(*overlay); isOverlay && layer.isFixed {
		// With the overlay on top, those that are made from this view need no second memory of the files.
		watched := *layer
		watched.below = Watch(layer.below, onRequest)
		watched.computed = map[any][]computation{}
		return &Tree{t.Style, &watched}
	}
	return &Tree{t.Style, Watch(t.source, onRequest)}
}

// watcher is a Source and an Examiner.
type watcher struct {
	below     Source
	onRequest func(kind Request, resolved string, err error)
}

func (w watcher) Lstat(resolved string) (Info, error) {
	info, err := w.below.Lstat(resolved)
	w.onRequest(LookUp, resolved, err)
	return info, err
}

func (w watcher) ReadDir(resolved string) ([]Entry, error) {
	entries, err := w.below.ReadDir(resolved)
	w.onRequest(List, resolved, err)
	return entries, err
}

func (w watcher) Open(resolved string) (File, error) {
	file, err := w.below.Open(resolved)
	w.onRequest(Read, resolved, err)
	if err != nil {
		return nil, err
	}
	return watchedFile{file, func(err error) {
		if err != nil && err != io.EOF { //nolint:errorlint // A wrapped EOF is a read that failed.
			w.onRequest(Read, resolved, err)
		}
	}}, nil
}

func (w watcher) Examine(resolved string, question Question) (string, error) {
	examiner, isExaminer := w.below.(Examiner)
	if !isExaminer {
		return answerByReading(w, resolved, question)
	}
	answer, err := examiner.Examine(resolved, question)
	w.onRequest(Read, resolved, err)
	return answer, err
}

type watchedFile struct {
	File
	afterRead func(err error)
}

func (f watchedFile) Read(buffer []byte) (int, error) {
	count, err := f.File.Read(buffer)
	f.afterRead(err)
	return count, err
}

func (f watchedFile) ReadAt(buffer []byte, offset int64) (int, error) {
	count, err := f.File.ReadAt(buffer, offset)
	f.afterRead(err)
	return count, err
}
