package scm

import (
	"fmt"
	"slices"
	"strings"

	"github.com/kubeletsvc/packer-plugin-kubelet/internal/guest"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/plan"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/winsys"
)

func init() {
	plan.Register[FirewallRule]()
	plan.Register[PathEntry]()
	plan.Register[Rights]()
}

// FirewallRule opens kubelet's port. One of that name which exists is left as it is.
type FirewallRule struct {
	Rule    string `json:"rule"`
	Present bool   `json:"present"`
}

func (f FirewallRule) Kind() string { return "firewall rule" }
func (f FirewallRule) Name() string { return f.Rule }

func (f FirewallRule) Observe(g *guest.Guest) (plan.Item, error) {
	present, err := g.Windows.HasFirewallRule(f.Rule)
	return FirewallRule{f.Rule, present}, err
}

func (f FirewallRule) Apply(g *guest.Guest) error {
	if present, err := g.Windows.HasFirewallRule(f.Rule); err != nil || present == f.Present {
		return err
	}
	if f.Present {
		return g.Windows.SetFirewallRule(f.Rule, kubeletPort)
	}
	return g.Windows.SetFirewallRule(f.Rule, 0)
}

func (f FirewallRule) Describe() string {
	if !f.Present {
		return ""
	}
	return fmt.Sprintf("allow inbound TCP %d\n", kubeletPort)
}

// PathEntry is one folder on the machine's PATH, where kubeadm looks for kubelet.
type PathEntry struct {
	Dir     string `json:"dir"`
	Present bool   `json:"present"`
}

const environmentKey = `SYSTEM\CurrentControlSet\Control\Session Manager\Environment`

func (p PathEntry) Kind() string { return "PATH entry" }
func (p PathEntry) Name() string { return p.Dir }

// machineVariable returns the machine's environment, and the spelling that a name has in it.
func machineVariable(g *guest.Guest, name string) (winsys.Values, string, error) {
	values, err := g.Windows.Values(environmentKey)
	for spelling := range values {
		if strings.EqualFold(spelling, name) {
			return values, spelling, err
		}
	}
	return values, name, err
}

func (p PathEntry) isListedAs(g *guest.Guest) func(string) bool {
	return func(entry string) bool { return entry != "" && g.Files.Equal(expand(g, entry), p.Dir) }
}

func (p PathEntry) Observe(g *guest.Guest) (plan.Item, error) {
	values, name, err := machineVariable(g, "Path")
	return PathEntry{p.Dir, slices.ContainsFunc(strings.Split(values[name].Text, ";"), p.isListedAs(g))}, err
}

func (p PathEntry) Apply(g *guest.Guest) error {
	values, name, err := machineVariable(g, "Path")
	entries := strings.Split(values[name].Text, ";")
	if err != nil || slices.ContainsFunc(entries, p.isListedAs(g)) == p.Present {
		return err
	}
	if entries = slices.DeleteFunc(entries, p.isListedAs(g)); p.Present {
		// Before a trailing semicolon, so that a removal restores the value to the letter.
		at := len(entries)
		if entries[at-1] == "" {
			at--
		}
		entries = slices.Insert(entries, at, p.Dir)
	}
	if values == nil {
		values = winsys.Values{}
	}
	values[name] = winsys.Value{Type: winsys.ExpandString, Text: strings.Join(entries, ";")}
	return g.Windows.SetValues(environmentKey, values)
}

func (p PathEntry) Describe() string {
	if !p.Present {
		return ""
	}
	return p.Dir + "\n"
}

// Rights is who may write a file or folder: only administrators, or as ACL says.
// It asks nothing of a path that does not exist.
type Rights struct {
	Path     string      `json:"path"`
	Restrict bool        `json:"restrict,omitempty"`
	ACL      *winsys.ACL `json:"acl,omitempty"`
	// Fresh marks a path that the same plan creates, whose inherited rights are not known yet.
	Fresh bool `json:"fresh,omitempty"`
}

func (r Rights) Kind() string { return "rights" }
func (r Rights) Name() string { return r.Path }

func (r Rights) Observe(g *guest.Guest) (plan.Item, error) {
	if !g.Files.Exists(r.Path) {
		return Rights{Path: r.Path}, nil
	}
	acl, err := g.Windows.ACL(r.Path)
	if len(acl.Entries) == 0 {
		return Rights{Path: r.Path, Fresh: true}, err
	}
	return Rights{Path: r.Path, ACL: &acl}, err
}

func (r Rights) Matches(actual plan.Item) bool {
	other, _ := actual.(Rights)
	if r.Restrict {
		return !other.Fresh && (other.ACL == nil || len(other.ACL.Writers()) == 0)
	}
	return r.ACL == nil || other.ACL == nil || r.ACL.SDDL() == other.ACL.SDDL()
}

func (r Rights) Apply(g *guest.Guest) error {
	actual, err := r.Observe(g)
	current, _ := actual.(Rights)
	switch {
	case err != nil || r.Matches(actual):
		return err
	case current.Fresh:
		return g.Windows.SetACL(r.Path, winsys.AdministratorsOnly())
	case r.Restrict:
		return g.Windows.SetACL(r.Path, current.ACL.Restricted())
	}
	return g.Windows.SetACL(r.Path, *r.ACL)
}

func (r Rights) Describe() string {
	switch {
	case r.Restrict:
		return "only administrators can write\n"
	case r.ACL != nil:
		return r.ACL.SDDL() + "\n"
	}
	return ""
}
