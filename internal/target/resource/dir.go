package resource

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"syscall"

	"github.com/kubeletsvc/packer-plugin-kubelet/internal/target"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/target/tree"
)

// Dir is a folder or its absence. An existing folder keeps its mode. A folder is
// only removed when it is empty and nothing is mounted on it.
type Dir struct {
	Path   string
	Absent bool
	Mode   fs.FileMode
}

func (d Dir) Kind() string { return "folder" }
func (d Dir) Name() string { return d.Path }

func (d Dir) Observe(t *target.Target) (Item, error) {
	info, err := t.Files.Stat(d.Path)
	switch {
	case tree.IsAbsent(err):
		return Dir{Path: d.Path, Absent: true}, nil
	case err == nil && !info.Mode.IsDir():
		err = fmt.Errorf("%s must be a folder; move the file there out of the way", d.Path)
	}
	return Dir{Path: d.Path, Mode: info.Mode.Perm()}, err
}

func (d Dir) Apply(_ context.Context, w *target.Writable) error {
	if d.Absent {
		return RemoveIfEmpty(w, d.Path)
	}
	if w.Files.Exists(d.Path) {
		return nil
	}
	return w.Write.Mkdir(d.Path, d.Mode)
}

func (d Dir) Describe() string {
	if d.Absent {
		return ""
	}
	return "folder\n"
}

// RemoveIfEmpty removes a folder unless it holds something or is a mount point.
func RemoveIfEmpty(w *target.Writable, dir string) error {
	if info, err := w.Files.Lstat(dir); err != nil || !info.Mode.IsDir() {
		return nil
	}
	if entries, err := w.Files.ReadDir(dir); err != nil || len(entries) > 0 {
		return err
	}
	if err := w.Write.Remove(dir); !errors.Is(err, syscall.EBUSY) {
		return err
	}
	return nil
}

// ParentsOf returns the folders that must be made before a file or folder can be.
func ParentsOf(t *target.Target, item Item) ([]Item, error) {
	file, isFile := item.(File)
	dir, isDir := item.(Dir)
	if isFile && !file.Absent || isDir && !dir.Absent {
		return Parents(t, item.Name())
	}
	return nil, nil
}

// Parents returns the missing folders above a path, outermost first.
func Parents(t *target.Target, path string) ([]Item, error) {
	missing, err := t.Files.MissingDirs(t.Files.Dir(path))
	dirs := make([]Item, len(missing))
	for i, dir := range missing {
		dirs[i] = Dir{Path: dir, Mode: 0o755}
	}
	return dirs, err
}
