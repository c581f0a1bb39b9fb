package probe

import (
	"io/fs"

	"github.com/kubeletsvc/packer-plugin-kubelet/internal/fault"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/guest"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/plan"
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

	content []byte
	mode    fs.FileMode
}

func (s swap) Kind() string     { return "swapped file" }
func (s swap) Name() string     { return s.Path }
func (s swap) Describe() string { return s.Path }

// aside is hidden, so that no glob in a service definition reads it.
func (s swap) aside(g *guest.Guest) string {
	return g.Files.Path(g.Files.Dir(s.Path), "."+g.Files.Base(s.Path)+".kubeletsvc-saved")
}

func (s swap) Observe(g *guest.Guest) (plan.Item, error) {
	return swap{Path: s.Path, Restore: true, Existed: g.Files.Exists(s.Path), Scratch: s.Scratch}, nil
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
	isOurs := s.Scratch || !g.Files.Exists(s.Path) || g.Files.Contains(s.Path, mark)
	switch saved := g.Files.Exists(s.aside(g)); {
	case saved && isOurs:
		return g.Files.Rename(s.aside(g), s.Path)
	case saved:
		// kubeadm or an upgrade has written a newer file since the probe was killed.
		return g.Files.Remove(s.aside(g))
	case isOurs && !s.Existed:
		return g.Files.Remove(s.Path)
	}
	return nil
}
