package tree

// Watching returns a view of the tree that tells onRead about each file that is opened and each folder that is listed.
func (t *Tree) Watching(onRead func(resolved string)) *Tree {
	return &Tree{t.Style, watcher{t.source, onRead}}
}

// watcher is a Source and an Examiner.
type watcher struct {
	Source
	onRead func(resolved string)
}

func (w watcher) Open(resolved string) (File, error) {
	w.onRead(resolved)
	return w.Source.Open(resolved)
}

func (w watcher) ReadDir(resolved string) ([]Entry, error) {
	entries, err := w.Source.ReadDir(resolved)
	if err == nil {
		w.onRead(resolved)
	}
	return entries, err
}

func (w watcher) Examine(resolved string, question Question) (string, error) {
	w.onRead(resolved)
	return examine(w.Source, resolved, question)
}
