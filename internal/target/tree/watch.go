package tree

// Watching returns a view of the tree that tells onRead about each file that is opened, each folder that is
// listed, and each name that cannot be looked up.
func (t *Tree) Watching(onRead func(resolved string, err error)) *Tree {
	return &Tree{t.Style, watcher{t.source, onRead}}
}

// watcher is a Source and an Examiner.
type watcher struct {
	Source
	onRead func(resolved string, err error)
}

func (w watcher) Lstat(resolved string) (Info, error) {
	info, err := w.Source.Lstat(resolved)
	if err != nil {
		w.onRead(resolved, err)
	}
	return info, err
}

func (w watcher) Open(resolved string) (File, error) {
	file, err := w.Source.Open(resolved)
	w.onRead(resolved, err)
	return file, err
}

func (w watcher) ReadDir(resolved string) ([]Entry, error) {
	entries, err := w.Source.ReadDir(resolved)
	w.onRead(resolved, err)
	return entries, err
}

func (w watcher) Examine(resolved string, question Question) (string, error) {
	answer, err := examine(w.Source, resolved, question)
	w.onRead(resolved, err)
	return answer, err
}
