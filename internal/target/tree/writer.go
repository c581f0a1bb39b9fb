package tree

import (
	"errors"
	"fmt"
	"io/fs"
)

// Writer changes the files of a Tree.
type Writer struct {
	files *Tree
	sink  Sink
}

// WriteFile atomically puts a file at name, in place of any file or link there.
func (w *Writer) WriteFile(name string, content []byte, mode fs.FileMode) error {
	resolved, err := w.changeable(name)
	if err != nil {
		return err
	}
	return w.sink.WriteFile(resolved, content, mode)
}

// Symlink atomically puts a link at name, in place of any file or link there.
func (w *Writer) Symlink(target, name string) error {
	resolved, err := w.changeable(name)
	if err != nil {
		return err
	}
	return w.sink.Symlink(target, resolved)
}

// Mkdir makes one folder, with the given mode whatever the umask is.
func (w *Writer) Mkdir(name string, mode fs.FileMode) error {
	resolved, err := w.changeable(name)
	if err != nil {
		return err
	}
	return w.sink.Mkdir(resolved, mode)
}

// MkdirAll makes a folder and its missing ancestors.
func (w *Writer) MkdirAll(dir string) error {
	missing, err := w.files.MissingDirs(dir)
	if err != nil {
		return err
	}
	for _, name := range missing {
		if err := w.Mkdir(name, 0o755); err != nil {
			return err
		}
	}
	return nil
}

// Remove deletes a file, link or empty folder. It is no error if nothing is there.
func (w *Writer) Remove(name string) error {
	resolved, err := w.changeable(name)
	if err != nil {
		return err
	}
	return w.sink.Remove(resolved)
}

// Rename moves a file, which keeps its owner, rights and times.
func (w *Writer) Rename(from, to string) error {
	source, errFrom := w.changeable(from)
	destination, errTo := w.changeable(to)
	if err := errors.Join(errFrom, errTo); err != nil {
		return err
	}
	return w.sink.Rename(source, destination)
}

// Tidy deletes what a killed write to name left beside it.
func (w *Writer) Tidy(name string) {
	if resolved, err := w.belowRoot(name); err == nil {
		w.sink.Tidy(resolved)
	}
}

// changeable resolves a name, and refuses one that leads to a device or another special file.
func (w *Writer) changeable(name string) (string, error) {
	resolved, err := w.belowRoot(name)
	if err != nil {
		return "", err
	}
	// An unbooted image has no /dev/null yet, and must not get a regular file by that name.
	if info, _ := w.files.source.Lstat(resolved); info.IsSpecial() || resolved == Null {
		return "", fmt.Errorf("%s is a device, FIFO or socket, which kubeletsvc never replaces; "+
			"remove it, or the link that leads to it", resolved)
	}
	return resolved, nil
}

// belowRoot refuses the root itself, because a write puts a draft beside its file.
func (w *Writer) belowRoot(name string) (string, error) {
	resolved, err := w.files.ResolveParent(name)
	if err != nil {
		return "", err
	}
	if !w.files.IsAbs(resolved) || w.files.Equal(resolved, w.files.Dir(resolved)) {
		return "", fmt.Errorf("%q is not a path below the root", name)
	}
	return resolved, nil
}
