package probe

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io/fs"

	"github.com/kubeletsvc/packer-plugin-kubelet/internal/base/faultinject"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/change/plan"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/change/stored"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/target"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/target/mounts"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/target/resource"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/target/tree"
)

// swap moves a file aside and puts a substitute in its place. Renaming keeps the
// original's owner, rights and times.
type swap struct {
	path    string
	content []byte
	mode    fs.FileMode
	// isLog leaves the place empty, for the service to write a log that is then thrown away.
	isLog bool
}

func (s swap) Kind() string     { return stored.SwapKind }
func (s swap) Name() string     { return s.path }
func (s swap) Describe() string { return s.path }

// asidePath is a hidden name, so that no pattern in a service definition matches it.
func asidePath(t *target.Target, path string) string {
	return t.Files.Path(t.Files.Dir(path), "."+t.Files.Base(path)+".kubeletsvc-saved")
}

func (s swap) Observe(t *target.Target) (resource.Item, error) {
	return swapBack{path: s.path, existed: t.Files.Exists(s.path), isLog: s.isLog}, nil
}

func (s swap) Apply(_ context.Context, w *target.Writable) error {
	if w.Files.Exists(s.path) {
		if err := w.Write.Rename(s.path, asidePath(w.Target, s.path)); err != nil {
			return err
		}
	}
	if err := faultinject.Point(); err != nil || s.isLog {
		return err
	}
	return w.Write.WriteFile(s.path, s.content, s.mode)
}

// swapBack undoes a swap.
type swapBack struct {
	path    string
	existed bool
	isLog   bool
	// mount is the mount point of the file system on which an earlier release made the swap, on Linux.
	mount string

	joinedSince bool
}

func init() {
	save := func(s swapBack) stored.SwapV1 {
		return stored.SwapV1{Path: s.path, Restore: true, Existed: s.existed, Scratch: s.isLog, Mount: s.mount}
	}
	load := func(s stored.SwapV1) (swapBack, error) {
		if !s.Restore {
			return swapBack{}, errors.New("an entry would swap a file, and a journal only ever swaps one back")
		}
		return swapBack{path: s.Path, existed: s.Existed, isLog: s.Scratch, mount: s.Mount}, nil
	}
	plan.Register(save, load, target.Linux, target.Windows)
}

func (s swapBack) Kind() string     { return stored.SwapKind }
func (s swapBack) Name() string     { return s.path }
func (s swapBack) Describe() string { return s.path }

func (s swapBack) Observe(*target.Target) (resource.Item, error) { return s, nil }

func (s swapBack) Cautiously(joinedSince bool) resource.Item {
	s.joinedSince = joinedSince
	return s
}

func (s swapBack) Apply(_ context.Context, w *target.Writable) error {
	defer w.Write.Tidy(s.path)
	aside := asidePath(w.Target, s.path)
	isAside := w.Files.Exists(aside)
	if !isAside {
		if err := s.checkMount(w.Target); err != nil || s.existed {
			return err
		}
	}
	isOurs, err := holdsSubstitute(w.Target, s.path)
	isTrialsLog := s.isLog && !s.joinedSince
	switch {
	case err != nil:
		return err
	case !isTrialsLog && !isOurs:
		// kubeadm or an upgrade has written a newer file meanwhile.
		return w.Write.Remove(aside)
	case isAside:
		return w.Write.Rename(aside, s.path)
	}
	return w.Write.Remove(s.path)
}

// checkMount fails if the swap cannot be seen because the path now leads to another file system.
func (s swapBack) checkMount(t *target.Target) error {
	if s.mount == "" || !t.Booted {
		return nil
	}
	mounted, _ := mounts.Current() // Without them, we cannot tell.
	holder, isFound := mounts.Holding(t.Files, mounted, t.Files.Dir(s.path))
	now := holder.Point
	if !isFound || now == s.mount || t.Files.Contains(s.path, target.ProbeMark) {
		return nil
	}
	return fmt.Errorf("it is on the file system at %s, and that path now leads to the one at %s; "+
		"mount them as they were", s.mount, now)
}

// holdsSubstitute reports whether a swapped path has nothing but the probe's own file.
func holdsSubstitute(t *target.Target, path string) (bool, error) {
	content, err := t.Files.ReadUpTo(path, tree.MaxProgramSize)
	switch {
	case tree.IsAbsent(err):
		return true, nil
	case errors.Is(err, tree.ErrRefused):
		return false, nil // No substitute is that large.
	case err != nil:
		return false, err
	case len(content) == 0 || bytes.Contains(content, []byte(target.ProbeMark)):
		return true, nil
	}
	// A wrapper's last trial runs on a copy of the original.
	original, _ := t.Files.ReadFile(asidePath(t, path))
	return bytes.Equal(content, original), nil
}
