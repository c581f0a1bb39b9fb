package scm

import (
	"context"
	"fmt"

	"github.com/kubeletsvc/packer-plugin-kubelet/internal/target"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/target/resource"
)

const kubeletPort = 10250

// FirewallRule opens kubelet's port. One of that name which exists is left as it is.
type FirewallRule struct {
	Rule    string
	Present bool
}

func (f FirewallRule) Kind() string { return "firewall rule" }
func (f FirewallRule) Name() string { return f.Rule }

func (f FirewallRule) Observe(t *target.Target) (resource.Item, error) {
	present, err := t.Windows.HasFirewallRule(f.Rule)
	return FirewallRule{f.Rule, present}, err
}

func (f FirewallRule) Apply(ctx context.Context, w *target.Writable) error {
	if present, err := w.Windows.HasFirewallRule(f.Rule); err != nil || present == f.Present {
		return err
	}
	if f.Present {
		return w.Configure.SetFirewallRule(ctx, f.Rule, kubeletPort)
	}
	return w.Configure.SetFirewallRule(ctx, f.Rule, 0)
}

func (f FirewallRule) Describe() string {
	if !f.Present {
		return ""
	}
	return fmt.Sprintf("allow inbound TCP %d\n", kubeletPort)
}
