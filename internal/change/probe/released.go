package probe

import (
	"archive/tar"
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"slices"

	"github.com/kubeletsvc/packer-plugin-kubelet/internal/base/pos"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/base/text"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/change/plan"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/change/stored"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/finding"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/target"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/target/resource"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/target/tree"
)

// Earlier releases probed Linux in place, and backed up kubelet's folders first. This file finishes the undoing of such
// a probe that was killed. No run writes these entries any more.

func init() {
	plan.Register(
		func(b backup) stored.BackupV1 { return b.BackupV1 },
		func(b stored.BackupV1) (backup, error) { return backup{BackupV1: b}, nil },
		target.Linux, target.Windows)
	plan.Register(
		func(hookMounts) struct{} { return struct{}{} },
		func(struct{}) (hookMounts, error) { return hookMounts{}, nil },
		target.Linux, target.Windows)
	plan.Register(
		func(m recorderMount) stored.MountV1 { return stored.MountV1{Path: m.path} },
		func(m stored.MountV1) (recorderMount, error) {
			if m.Source != "" {
				return recorderMount{}, errors.New("an entry would mount a file, and a journal only ever unmounts")
			}
			return recorderMount{m.Path}, nil
		},
		target.Linux)
}

// recorderMount takes off a recorder that was mounted over kubelet.
type recorderMount struct{ path string }

func (recorderMount) Kind() string                                    { return stored.MountKind }
func (m recorderMount) Name() string                                  { return m.path }
func (m recorderMount) Describe() string                              { return "" }
func (m recorderMount) Observe(*target.Target) (resource.Item, error) { return m, nil }

func (m recorderMount) Apply(_ context.Context, w *target.Writable) error {
	// Somebody else's mount, such as another kubelet bound over this one, must stay.
	if !w.Booted || !w.Files.Contains(m.path, target.ProbeMark) {
		return nil
	}
	return unmount(m.path)
}

// hookMounts unmounts nothing, because somebody else may have mounted a disk over kubelet's files since.
type hookMounts struct{}

func (hookMounts) Kind() string                                    { return stored.HookMountsKind }
func (hookMounts) Name() string                                    { return "over kubelet's files" }
func (hookMounts) Describe() string                                { return "" }
func (h hookMounts) Observe(*target.Target) (resource.Item, error) { return h, nil }
func (hookMounts) Apply(context.Context, *target.Writable) error   { return nil }

// backup reports what differs from the archive. It changes none of that, because it may be a person's work.
type backup struct {
	stored.BackupV1
	joinedSince bool
}

const (
	maxArchiveSize = 512 << 20
	maxListedFiles = 40_000
)

func (backup) Kind() string                                    { return stored.BackupKind }
func (backup) Name() string                                    { return "of kubelet's files" }
func (backup) Describe() string                                { return "" }
func (b backup) Observe(*target.Target) (resource.Item, error) { return b, nil }

func (b backup) Cautiously(joinedSince bool) resource.Item { return backup{b.BackupV1, joinedSince} }

func (b backup) Apply(_ context.Context, w *target.Writable) error {
	archive := w.Files.Path(w.StateDir, "probe-backup.tar")
	w.Write.Tidy(archive)
	if !w.Files.Exists(archive) || b.joinedSince {
		return w.Write.Remove(archive) // Since a join, these files are the node's.
	}
	isAdded := b.presentFiles(w.Target)
	var changed []string
	err := readArchive(w.Target, archive, func(header *tar.Header, content []byte) {
		delete(isAdded, header.Name)
		if differs(w.Target, header, content) {
			changed = append(changed, header.Name)
		}
	})
	if err != nil {
		return fmt.Errorf("%s is damaged: %w", archive, err)
	}

	fix := "Undo any change that a hook of the service made, since it may suit only this machine."
	if len(changed) == 0 {
		err = w.Write.Remove(archive)
	} else {
		kept := w.Files.Path(w.StateDir, "before-probe.tar")
		for n := 2; w.Files.Exists(kept); n++ {
			kept = w.Files.Path(w.StateDir, fmt.Sprintf("before-probe-%d.tar", n))
		}
		fix += " The earlier files are in the tar file " + kept + "."
		err = w.Write.Rename(archive, kept)
	}
	names := slices.Concat(changed, slices.Sorted(maps.Keys(isAdded)))
	if err != nil || len(names) == 0 {
		return err
	}
	return plan.Note{Finding: finding.FileKept.At(pos.Origin{File: names[0]},
		"These changed during or after an interrupted probe, and were left as they are: %s.", text.Some(names)).
		Fixf("%s", fix)}
}

// presentFiles lists what is at and below the backed-up paths now.
func (b backup) presentFiles(t *target.Target) map[string]bool {
	present := map[string]bool{}
	for pending := slices.Clone(b.Paths); len(pending) > 0 && len(present) < maxListedFiles; pending = pending[1:] {
		name := pending[0]
		info, err := t.Files.Lstat(name)
		if err != nil || slices.ContainsFunc(b.Skipped, func(dir string) bool { return t.Files.IsWithin(name, dir) }) {
			continue
		}
		present[name] = true
		if info.Mode.IsDir() {
			entries, _ := t.Files.ReadDir(name) // What cannot be listed cannot be named.
			for _, entry := range entries {
				pending = append(pending, t.Files.Path(name, entry.Name))
			}
		}
	}
	return present
}

func readArchive(t *target.Target, name string, visit func(header *tar.Header, content []byte)) error {
	data, err := t.Files.ReadUpTo(name, maxArchiveSize)
	if err != nil {
		return err
	}
	archive := tar.NewReader(bytes.NewReader(data))
	for remaining := int64(len(data)); ; {
		header, err := archive.Next()
		if errors.Is(err, io.EOF) {
			return nil
		} else if err != nil {
			return err
		}
		if remaining -= header.Size; remaining < 0 {
			return errors.New("it claims to hold more than its own size")
		}
		content, err := io.ReadAll(archive)
		if err != nil {
			return err
		}
		visit(header, content)
	}
}

func differs(t *target.Target, header *tar.Header, content []byte) bool {
	if header.Typeflag == tar.TypeFifo {
		return false // This stands for any socket or device, which belongs to whoever made it.
	}
	now, err := t.Files.Lstat(header.Name)
	if err != nil || now.Mode != header.FileInfo().Mode() || now.Link != header.Linkname {
		return true
	}
	if !now.Mode.IsRegular() {
		return false
	}
	current, err := t.Files.ReadUpTo(header.Name, tree.MaxProgramSize)
	return err != nil || !bytes.Equal(current, content)
}
