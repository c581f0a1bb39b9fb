package engine

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/kubeletsvc/packer-plugin-kubelet/internal/base/pos"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/change/plan"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/finding"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/report"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/service/manager"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/service/registry"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/target/resource"
)

// planInstall asks the manager what it wants of the target as that was before any
// install. In this way an option that is gone takes its effects with it.
func (r *run) planInstall() (*plan.Plan, losses, error) {
	ledger, _, err := r.loadLedger()
	if err != nil {
		return nil, losses{}, err
	}
	originals, err := ledger.Originals(r.w.Target, func(resource.Item) bool { return true })
	if err != nil {
		return nil, losses{}, err
	}
	pristine := plan.New(r.w.Target)
	if err := pristine.Add(originals...); err != nil {
		return nil, losses{}, err
	}
	desired, err := r.manager.Desire(pristine.After, r.Spec, r.Agent)
	if err != nil {
		return nil, losses{}, err
	}
	p, err := r.planDesired(desired, ledger, originals)
	if err != nil || len(p.Changes) == 0 {
		return p, losses{}, err
	}
	lost, err := r.findLosses(pristine, p)
	return p, lost, err
}

// loadLedger also returns the manager of the earlier install, or nil if there was none.
func (r *run) loadLedger() (plan.Ledger, manager.Manager, error) {
	ledger, err := plan.LoadLedger(r.w.Target)
	if err != nil || ledger.Manager == "" {
		return ledger, nil, err
	}
	m, err := registry.Named(ledger.Manager)
	if err != nil || m.Presence(r.w.Target) == manager.Impossible {
		return ledger, nil, fmt.Errorf("the ledger in %s names the service manager %q, which %s cannot have; "+
			"put back a good copy, or delete it", r.w.StateDir, ledger.Manager, r.w.OS.Name)
	}
	return ledger, m, nil
}

func (r *run) planDesired(desired manager.Desired, ledger plan.Ledger, originals []resource.Item) (*plan.Plan, error) {
	t := r.w.Target
	owned := append([]resource.Item{resource.Dir{Path: t.StateDir, Mode: 0o755}}, desired.Owned...)
	for _, item := range desired.Shared {
		parents, err := resource.Parents(t, item.Name())
		if err != nil {
			return nil, err
		}
		owned = append(owned, parents...)
	}
	owned = lastOfEach(owned)
	stale := slices.DeleteFunc(originals, func(original resource.Item) bool {
		return slices.ContainsFunc(owned, sameThingAs(original))
	})

	// Shared files go in before stale folders are pruned, and stay out of the ledger.
	p := plan.New(t)
	err := p.Add(owned...)
	sharedFrom := len(p.Changes)
	if previous, unknown := registry.Named(ledger.Manager); unknown == nil && previous != r.manager {
		err = errors.Join(err, withdraw(previous, p))
	}
	err = errors.Join(err, p.Add(desired.Shared...))
	sharedTo := len(p.Changes)
	if err := errors.Join(err, p.Add(stale...)); err != nil {
		return nil, err
	}

	recorded := slices.Concat(p.Changes[:sharedFrom], p.Changes[sharedTo:])
	if ledger, err = ledger.Record(r.manager.Name(), t, p.After, recorded); err != nil {
		return nil, err
	}
	// The ledger is written first, so that even a killed install which has to be kept can be removed.
	return p, p.AddFirst(ledger.File(t))
}

// lastOfEach keeps only the last item for each thing.
func lastOfEach(items []resource.Item) []resource.Item {
	var kept []resource.Item
	for _, item := range items {
		kept = append(slices.DeleteFunc(kept, sameThingAs(item)), item)
	}
	return kept
}

func sameThingAs(item resource.Item) func(resource.Item) bool {
	return func(other resource.Item) bool { return resource.SameThing(other, item) }
}

// withdraw plans the removal of a manager's part in shared files.
func withdraw(m manager.Manager, p *plan.Plan) error {
	sharer, ok := m.(manager.Sharer)
	if !ok {
		return nil
	}
	items, err := sharer.Withdraw(p.After)
	if err != nil {
		return err
	}
	return p.Add(items...)
}

// describe lists a plan's changes, without our own bookkeeping.
func (r *run) describe(p *plan.Plan) []report.Change {
	var changes []report.Change
	for _, change := range p.Changes {
		if !strings.HasPrefix(change.Want.Name(), r.w.StateDir) {
			changes = append(changes, report.Change(change.Describe()))
		}
	}
	for _, item := range p.Unsupported {
		r.notes = append(r.notes, finding.SettingUnsupported.At(pos.Origin{},
			"This system does not support the %s of %s, so that was left out.", item.Kind(), item.Name()).
			Fixf("Set it up by other means if the node needs it."))
	}
	return changes
}
