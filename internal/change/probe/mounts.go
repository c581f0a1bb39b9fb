package probe

import (
	"context"
	"slices"

	"github.com/kubeletsvc/packer-plugin-kubelet/internal/change/plan"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/change/stored"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/target"
)

// mountEntry is one mounted file system. Two mounts on one point have different ids.
type mountEntry struct{ id, point string }

// mountPoint returns where the file system that holds a file's folder is mounted, or "".
func mountPoint(t *target.Target, name string) string {
	dir, err := t.Files.Resolve(t.Files.Dir(name))
	if err != nil {
		return ""
	}
	nearest := ""
	for _, mount := range mountTable(t) {
		if t.Files.IsWithin(dir, mount.point) && len(mount.point) > len(nearest) {
			nearest = mount.point
		}
	}
	return nearest
}

// relatedMounts lists the file systems at, above and below the backed-up paths.
func (b *backup) relatedMounts(t *target.Target) []mountEntry {
	return slices.DeleteFunc(mountTable(t), func(mount mountEntry) bool {
		return !slices.ContainsFunc(b.paths, func(name string) bool {
			return t.Files.IsWithin(name, mount.point) || t.Files.IsWithin(mount.point, name)
		})
	})
}

// hookMounts is the journal step that unmounts what hooks mounted over kubelet's
// files. Without it those files would be hidden, and could not be put back.
type hookMounts struct {
	backup  *backup
	unmount bool
}

func init() {
	save := func(hookMounts) struct{} { return struct{}{} }
	load := func(struct{}) (hookMounts, error) { return hookMounts{}, nil }
	plan.Register(save, load, target.Linux, target.Windows)
}

func (hookMounts) Kind() string     { return stored.HookMountsKind }
func (hookMounts) Name() string     { return "over kubelet's files" }
func (hookMounts) Describe() string { return "mounts" }

func (h hookMounts) Observe(*target.Target) (plan.Item, error) {
	return hookMounts{backup: h.backup, unmount: true}, nil
}

// Cautiously unmounts nothing, because somebody else may have mounted a disk there since.
func (hookMounts) Cautiously(bool) plan.Item { return nil }

func (h hookMounts) Apply(_ context.Context, w *target.Writable) error {
	// With no mounts on record, the backup was never made and no hook has run.
	if !h.unmount || len(h.backup.mounts) == 0 {
		return nil
	}
	for _, mount := range slices.Backward(h.backup.relatedMounts(w.Target)) {
		isSame := func(earlier mountEntry) bool { return earlier.id == mount.id && earlier.point == mount.point }
		if slices.ContainsFunc(h.backup.mounts, isSame) {
			continue
		}
		if err := unmount(mount.point); err != nil {
			return err
		}
	}
	return nil
}
