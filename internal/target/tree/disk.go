package tree

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/kubeletsvc/packer-plugin-kubelet/internal/base/faultinject"
)

// disk is the Source and Sink for the files under a folder of this machine.
type disk struct {
	style Style
	// root is "" for the machine's own files.
	root string
}

// native maps a resolved path to this machine.
func (d disk) native(resolved string) string {
	if d.root == "" {
		return resolved
	}
	// Tests keep a Windows guest's drives as lower-case folders under a root.
	if d.style.IsWindows() {
		resolved = strings.NewReplacer(":", "", `\`, "/").Replace(d.style.Key(resolved))
	}
	// On a Windows host, a Linux name such as `..\x` would otherwise climb out of the root.
	return filepath.Join(d.root, filepath.Clean("/"+strings.TrimLeft(resolved, `/\`)))
}

func (d disk) Lstat(resolved string) (Info, error) {
	native, err := stat(d.native(resolved))
	if err != nil {
		return Info{}, err
	}
	info := Info{Mode: d.style.storedMode(native.Mode()), Size: native.Size(), ModTime: native.ModTime()}
	if native.Mode()&fs.ModeSymlink != 0 {
		info.Link, err = os.Readlink(d.native(resolved))
	}
	return info, err
}

func (d disk) Open(resolved string) (File, error) {
	var file *os.File
	err := retryBusy(func() (err error) {
		file, err = os.OpenFile(d.native(resolved), readFlags, 0)
		return err
	})
	if err != nil {
		return nil, err
	}
	return file, nil
}

func (d disk) ReadDir(resolved string) ([]Entry, error) {
	listing, err := os.ReadDir(d.native(resolved))
	entries := make([]Entry, len(listing))
	for i, entry := range listing {
		entries[i] = Entry{entry.Name(), entry.Type()}
	}
	return entries, err
}

func (d disk) WriteFile(resolved string, content []byte, mode fs.FileMode) error {
	native := d.native(resolved)
	return replaceWith(native, func(draft string) error {
		file, err := create(draft, mode)
		if err != nil {
			return err
		}
		inheritAttributes(draft, native)
		_, err = file.Write(content)
		return errors.Join(err, file.Sync(), file.Close())
	})
}

func (d disk) Symlink(target, resolved string) error {
	return replaceWith(d.native(resolved), func(draft string) error { return os.Symlink(target, draft) })
}

func (d disk) Mkdir(resolved string, mode fs.FileMode) error {
	native := d.native(resolved)
	if err := os.Mkdir(native, mode); err != nil {
		return err
	}
	inheritAttributes(native, "")
	return os.Chmod(native, mode)
}

func (d disk) Remove(resolved string) error {
	native := d.native(resolved)
	discardLeftovers(native)
	// Look first, because a read-only file system refuses even to remove what is not there.
	if _, err := os.Lstat(native); IsAbsent(err) {
		return nil
	}
	return remove(native)
}

func (d disk) Rename(from, to string) error { return rename(d.native(from), d.native(to)) }

func (d disk) Tidy(resolved string) { discardLeftovers(d.native(resolved)) }

// draftOf is beside its target, so that renaming is atomic and the folder's
// labels apply. Its name is fixed, so that a later run finds a killed run's draft.
func draftOf(native string) string {
	return filepath.Join(filepath.Dir(native), fmt.Sprintf(".%s.kubeletsvc-new", filepath.Base(native)))
}

func replaceWith(native string, create func(draft string) error) error {
	discardLeftovers(native)
	draft := draftOf(native)
	err := create(draft)
	if err == nil {
		err = faultinject.Point()
	}
	if err == nil {
		err = rename(draft, native)
	}
	if err != nil {
		_ = os.Remove(draft)
	}
	return err
}
