package tree

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"time"

	"github.com/kubeletsvc/packer-plugin-kubelet/internal/fault"
)

// WriteFile atomically puts a file at name, in place of any file or link there.
func (t *Tree) WriteFile(name string, content []byte, mode fs.FileMode) error {
	return t.put(name, &node{Info: Info{Mode: mode}, content: content}, func(native string) error {
		return replaceWith(native, func(draft string) error { return writeDraft(draft, native, content, mode) })
	})
}

// Symlink atomically puts a link at name, in place of any file or link there.
func (t *Tree) Symlink(target, name string) error {
	return t.put(name, &node{Info: Info{Mode: fs.ModeSymlink | 0o777, Link: target}}, func(native string) error {
		return replaceWith(native, func(draft string) error { return os.Symlink(target, draft) })
	})
}

// Mkdir makes one folder, with the given mode whatever the umask is.
func (t *Tree) Mkdir(name string, mode fs.FileMode) error {
	return t.put(name, &node{Info: Info{Mode: fs.ModeDir | mode}}, func(native string) error {
		if err := os.Mkdir(native, mode); err != nil {
			return err
		}
		inheritAttributes(native, "")
		return os.Chmod(native, mode)
	})
}

// Remove deletes a file, link or empty folder. That it is absent is no error.
func (t *Tree) Remove(name string) error {
	return t.put(name, nil, func(native string) error {
		discardLeftovers(native)
		// Asking first keeps a read-only file system from objecting to nothing.
		if _, err := os.Lstat(native); IsAbsent(err) {
			return nil
		}
		return remove(native)
	})
}

// Tidy deletes what a killed write to name left beside it.
func (t *Tree) Tidy(name string) {
	if resolved, err := t.resolveParent(name); err == nil && t.overlay == nil {
		discardLeftovers(t.native(resolved))
	}
}

// Rename moves a file on disk, keeping its identity and times.
func (t *Tree) Rename(from, to string) error {
	source, errFrom := t.resolveParent(from)
	target, errTo := t.resolveParent(to)
	if err := errors.Join(errFrom, errTo); err != nil {
		return err
	}
	if t.overlay != nil {
		return errors.ErrUnsupported
	}
	return rename(t.native(source), t.native(target))
}

// MissingDirs lists dir and its ancestors that do not exist, outermost first.
func (t *Tree) MissingDirs(dir string) ([]string, error) {
	dir, err := t.Resolve(dir)
	if err != nil || t.Exists(dir) || t.Equal(dir, t.Dir(dir)) {
		return nil, err
	}
	outer, err := t.MissingDirs(t.Dir(dir))
	return append(outer, dir), err
}

// MkdirAll makes a folder and its missing ancestors.
func (t *Tree) MkdirAll(dir string) error {
	missing, err := t.MissingDirs(dir)
	for _, name := range missing {
		if err == nil {
			err = t.Mkdir(name, 0o755)
		}
	}
	return err
}

// put records n in a rehearsal, and otherwise acts on the disk.
func (t *Tree) put(name string, n *node, onDisk func(native string) error) error {
	resolved, err := t.resolveParent(name)
	if err != nil {
		return err
	}
	if t.overlay == nil {
		return onDisk(t.native(resolved))
	}
	if n != nil {
		n.name, n.Mode, n.Size, n.ModTime = t.Base(resolved), t.storedMode(n.Mode), int64(len(n.content)), time.Now()
	}
	t.overlay[t.key(resolved)] = n
	return nil
}

// draftOf is beside its target, so that renaming is atomic and the folder's
// labels apply. Its name is fixed, so that a later run finds a killed one's.
func draftOf(native string) string {
	return filepath.Join(filepath.Dir(native), "."+filepath.Base(native)+".kubeletsvc-new")
}

func replaceWith(native string, create func(draft string) error) error {
	discardLeftovers(native)
	draft := draftOf(native)
	err := create(draft)
	if err == nil {
		err = fault.Point()
	}
	if err == nil {
		err = rename(draft, native)
	}
	if err != nil {
		_ = os.Remove(draft)
	}
	return err
}

func writeDraft(draft, replaces string, content []byte, mode fs.FileMode) error {
	file, err := create(draft, mode)
	if err != nil {
		return err
	}
	inheritAttributes(draft, replaces)
	_, err = file.Write(content)
	return errors.Join(err, file.Sync(), file.Close())
}
