package scm

import (
	"context"

	"github.com/kubeletsvc/packer-plugin-kubelet/internal/target"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/target/resource"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/target/winsys"
)

// Rights says who may write a file or folder. With Restrict, only administrators
// may, within Scope. Otherwise ACL says who. It asks nothing of a path that does not exist.
type Rights struct {
	Path     string
	Restrict bool
	Scope    winsys.Scope
	ACL      *winsys.ACL
	// Fresh marks a path that the same plan creates, whose inherited rights are not known yet.
	Fresh bool
}

func (r Rights) Kind() string { return "rights" }
func (r Rights) Name() string { return r.Path }

func (r Rights) Observe(t *target.Target) (resource.Item, error) {
	if !t.Files.Exists(r.Path) {
		return Rights{Path: r.Path}, nil
	}
	acl, err := t.Windows.ACL(r.Path)
	if len(acl.Entries) == 0 {
		return Rights{Path: r.Path, Fresh: true}, err
	}
	return Rights{Path: r.Path, ACL: &acl}, err
}

func (r Rights) Matches(actual resource.Item) bool {
	other, _ := actual.(Rights)
	if r.Restrict {
		return !other.Fresh && (other.ACL == nil || len(other.ACL.Writers(r.Scope)) == 0)
	}
	return r.ACL == nil || other.ACL == nil || r.ACL.SDDL() == other.ACL.SDDL()
}

func (r Rights) Apply(_ context.Context, w *target.Writable) error {
	actual, err := r.Observe(w.Target)
	current, _ := actual.(Rights)
	switch {
	case err != nil || r.Matches(actual):
		return err
	case current.Fresh:
		return w.Configure.SetACL(r.Path, winsys.AdministratorsOnly())
	case r.Restrict:
		return w.Configure.SetACL(r.Path, current.ACL.Restricted(r.Scope))
	}
	return w.Configure.SetACL(r.Path, *r.ACL)
}

func (r Rights) Describe() string {
	switch {
	case r.Restrict && r.Scope == winsys.Place:
		return "only administrators can move or delete\n"
	case r.Restrict:
		return "only administrators can write\n"
	case r.ACL != nil:
		return r.ACL.SDDL() + "\n"
	}
	return ""
}
