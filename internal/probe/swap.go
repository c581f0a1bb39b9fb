package probe

import (
	"bytes"
	"errors"
	"fmt"
	"io/fs"

	"github.com/kubeletsvc/packer-plugin-kubelet/internal/fault"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/guest"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/plan"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/tree"
)

func init() { plan.Register[swap]() }

// swap moves a file aside and puts a substitute in its place, or with Restore
// moves it back. Renaming keeps the original's owner, rights and times.
type swap struct {
	Path    string `json:"path"`
	Restore bool   `json:"restore,omitempty"`
	Existed bool   `json:"existed,omitempty"`
	// Scratch means that whatever the service writes at Path is the probe's, as with a log.
	Scratch bool `json:"scratch,omitempty"`
	// Mount is the mount point of the file system that the swap was made on.
	Mount string `json:"mount,omitempty"`

	content []byte
	mode    fs.FileMode
	// placeholder gives way to a real file that a hook or a dependency writes.
	placeholder bool
	// thisRun is lost in the journal, which is how a later run knows that it is one.
	thisRun bool
}

func (s swap) Kind() string     { return "swapped file" }
func (s swap) Name() string     { return s.Path }
func (s swap) Describe() string { return s.Path }

// aside is hidden, so that no glob in a service definition reads it.
func (s swap) aside(g *guest.Guest) string {
	return g.Files.Path(g.Files.Dir(s.Path), "."+g.Files.Base(s.Path)+".kubeletsvc-saved")
}

func (s swap) Observe(g *guest.Guest) (plan.Item, error) {
	return swap{Path: s.Path, Restore: true, Existed: g.Files.Exists(s.Path), Scratch: s.Scratch, Mount: mountPoint(g, s.Path), thisRun: !s.placeholder}, nil
}

func (s swap) Apply(g *guest.Guest) error {
	if s.Restore {
		return s.restore(g)
	}
	if g.Files.Exists(s.Path) {
		if err := g.Files.Rename(s.Path, s.aside(g)); err != nil {
			return err
		}
	}
	if err := fault.Point(); err != nil || s.Scratch {
		return err
	}
	return g.Files.WriteFile(s.Path, s.content, s.mode)
}

func (s swap) restore(g *guest.Guest) error {
	defer g.Files.Tidy(s.Path)
	saved := g.Files.Exists(s.aside(g))
	if now := mountPoint(g, s.Path); !saved && s.Mount != "" && now != "" && now != s.Mount && !g.Files.Contains(s.Path, mark) {
		return fmt.Errorf("it is on the file system at %s, and that path now leads to the one at %s; mount them as they were", s.Mount, now)
	}
	if !saved && s.Existed {
		return nil
	}
	switch superseded, err := s.isSuperseded(g); {
	case err != nil:
		return err
	case superseded:
		return g.Files.Remove(s.aside(g))
	case saved:
		return g.Files.Rename(s.aside(g), s.Path)
	}
	return g.Files.Remove(s.Path)
}

// isSuperseded reports whether kubeadm or an upgrade has written a newer file
// since the probe was killed. In doubt it fails, and both files stay.
func (s swap) isSuperseded(g *guest.Guest) (bool, error) {
	if s.Scratch || s.thisRun && !g.Joined() {
		return false, nil
	}
	content, err := g.Files.ReadUpTo(s.Path, tree.MaxProgramSize)
	switch {
	case tree.IsAbsent(err):
		return false, nil
	case errors.Is(err, tree.ErrRefused):
		return true, nil // Only a real kubelet is that large.
	}
	return len(content) > 0 && !bytes.Contains(content, []byte(mark)), err
}
