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

func (s swap) Observe(t *target.Target) (plan.Item, error) {
	return swapBack{path: s.path, existed: t.Files.Exists(s.path), isLog: s.isLog, mount: mountPoint(t, s.path)}, nil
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
	// mount is the mount point of the file system on which the swap was made.
	mount string

	// cautious is set when the file at path may be somebody's newer work.
	cautious    bool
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

func (s swapBack) Observe(*target.Target) (plan.Item, error) { return s, nil }

func (s swapBack) Cautiously(joinedSince bool) plan.Item {
	s.cautious = true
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
	superseded, err := s.isSuperseded(w.Target)
	switch {
	case err != nil:
		return err
	case superseded:
		return w.Write.Remove(aside)
	case isAside:
		return w.Write.Rename(aside, s.path)
	}
	return w.Write.Remove(s.path)
}

// checkMount fails if the swap cannot be seen because the path now leads to another file system.
func (s swapBack) checkMount(t *target.Target) error {
	now := mountPoint(t, s.path)
	if s.mount == "" || now == "" || now == s.mount || t.Files.Contains(s.path, target.ProbeMark) {
		return nil
	}
	return fmt.Errorf("it is on the file system at %s, and that path now leads to the one at %s; "+
		"mount them as they were", s.mount, now)
}

// isSuperseded reports whether kubeadm or an upgrade has written a newer file since
// the probe was killed. If it cannot tell it fails, and both files stay.
func (s swapBack) isSuperseded(t *target.Target) (bool, error) {
	if !s.cautious || s.isLog && !s.joinedSince {
		return false, nil
	}
	content, err := t.Files.ReadUpTo(s.path, tree.MaxProgramSize)
	switch {
	case tree.IsAbsent(err):
		return false, nil
	case errors.Is(err, tree.ErrRefused):
		return true, nil // No substitute is that large.
	case err != nil:
		return false, err
	}
	// A wrapper's last trial runs on a copy of the original.
	original, _ := t.Files.ReadFile(asidePath(t, s.path))
	isOurs := len(content) == 0 || bytes.Contains(content, []byte(target.ProbeMark)) || bytes.Equal(content, original)
	return !isOurs, nil
}
