package image

import (
	"cmp"
	"errors"
	"io"
	"slices"

	"github.com/kubeletsvc/packer-plugin-kubelet/internal/target"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/target/image/format"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/target/tree"
)

// linuxTarget returns a target that notes whatever goes wrong while it is read. Many checks
// take an error for the absence of a file, so the engine must hear of it in another way.
func linuxTarget(files tree.Source, path string) *target.Writable {
	noted := &trouble{}
	w := target.Image(target.Linux, watched{files, noted}, path)
	noted.target = w.Target
	return w
}

type trouble struct{ target *target.Target }

// unreadPart is a mount point or a file that may be whole, but that we cannot read.
type unreadPart struct {
	format.Refusal
	path string
}

func (t *trouble) note(name string, err error) error {
	if err == nil || err == io.EOF || tree.IsAbsent(err) { //nolint:errorlint // A wrapped EOF is a read that failed.
		return err
	}
	part, isUnread := errors.AsType[unreadPart](err)
	if !isUnread {
		part.Refusal, isUnread = errors.AsType[format.Refusal](err)
		part.path = name
	}
	if !isUnread {
		t.target.Damage = cmp.Or(t.target.Damage, Damaged(t.target.Root, err))
		return err
	}
	spot := target.BlindSpot{
		File:       part.path,
		Reason:     "The checks need this, and kubeletsvc cannot read " + part.What + ".",
		Fix:        "To verify this image, " + part.WayForward + ".",
		Unreadable: true,
	}
	if !slices.Contains(t.target.BlindSpots, spot) {
		t.target.BlindSpots = append(t.target.BlindSpots, spot)
	}
	return err
}

// watched is a Source that notes its trouble.
type watched struct {
	files   tree.Source
	trouble *trouble
}

func (w watched) Lstat(name string) (tree.Info, error) {
	info, err := w.files.Lstat(name)
	return info, w.trouble.note(name, err)
}

func (w watched) ReadDir(name string) ([]tree.Entry, error) {
	entries, err := w.files.ReadDir(name)
	return entries, w.trouble.note(name, err)
}

func (w watched) Open(name string) (tree.File, error) {
	file, err := w.files.Open(name)
	if err != nil {
		return nil, w.trouble.note(name, err)
	}
	return watchedFile{file, name, w.trouble}, nil
}

type watchedFile struct {
	tree.File
	name    string
	trouble *trouble
}

func (f watchedFile) Read(buffer []byte) (int, error) {
	count, err := f.File.Read(buffer)
	return count, f.trouble.note(f.name, err)
}

func (f watchedFile) ReadAt(buffer []byte, offset int64) (int, error) {
	count, err := f.File.ReadAt(buffer, offset)
	return count, f.trouble.note(f.name, err)
}
