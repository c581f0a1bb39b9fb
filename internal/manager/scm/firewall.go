package scm

import (
	"context"
	"fmt"

	"github.com/kubeletsvc/packer-plugin-kubelet/internal/guest"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/plan"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/target"
)

func init() { plan.Register[FirewallRule]() }

const kubeletPort = 10250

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

func (f FirewallRule) Apply(_ context.Context, w *target.Writable) error {
	if present, err := w.Windows.HasFirewallRule(f.Rule); err != nil || present == f.Present {
		return err
	}
	if f.Present {
		return w.Configure.SetFirewallRule(f.Rule, kubeletPort)
	}
	return w.Configure.SetFirewallRule(f.Rule, 0)
}

func (f FirewallRule) Describe() string {
	if !f.Present {
		return ""
	}
	return fmt.Sprintf("allow inbound TCP %d\n", kubeletPort)
}
