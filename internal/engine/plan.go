package engine

import (
	"errors"
	"slices"

	"github.com/kubeletsvc/packer-plugin-kubelet/internal/manager"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/plan"
)

// planInstall asks the manager what it wants of the guest as it was before any
// install, so that an option which is gone takes its effects with it.
func (r *run) planInstall(m manager.Manager) (p *plan.Plan, lost losses, err error) {
	ledger, err := plan.LoadLedger(r.g)
	if err != nil {
		return nil, lost, err
	}
	originals, err := ledger.Originals(r.g, func(plan.Item) bool { return true })
	pristine := plan.New(r.g)
	if err = errors.Join(err, pristine.Add(originals...)); err != nil {
		return nil, lost, err
	}
	desired, err := m.Desire(pristine.After, r.Spec)
	if err == nil {
		p, err = r.planDesired(m, desired, ledger, originals)
	}
	if err == nil && len(p.Changes) > 0 {
		lost, err = r.findLosses(m, pristine, p)
	}
	return p, lost, err
}

func (r *run) planDesired(m manager.Manager, desired manager.Desired, ledger plan.Ledger, originals []plan.Item) (*plan.Plan, error) {
	owned := append([]plan.Item{plan.Dir{Path: r.g.StateDir, Mode: 0o755}}, desired.Owned...)
	for _, item := range desired.Shared {
		parents, err := plan.Parents(r.g, item.Name())
		if owned = append(owned, parents...); err != nil {
			return nil, err
		}
	}
	owned = lastOfEach(owned)
	stale := slices.DeleteFunc(originals, func(original plan.Item) bool { return slices.ContainsFunc(owned, sameThingAs(original)) })

	// Shared files go in before stale folders are pruned, and stay out of the ledger.
	p := plan.New(r.g)
	err := p.Add(owned...)
	sharedFrom := len(p.Changes)
	if previous, unknown := manager.Named(ledger.Manager); unknown == nil && previous != m {
		err = errors.Join(err, withdraw(previous, p))
	}
	err = errors.Join(err, p.Add(desired.Shared...))
	sharedTo := len(p.Changes)
	if err = errors.Join(err, p.Add(stale...)); err != nil {
		return nil, err
	}
	if ledger, err = ledger.Record(m.Name(), r.g, p.After, slices.Concat(p.Changes[:sharedFrom], p.Changes[sharedTo:])); err != nil {
		return nil, err
	}
	return p, p.Add(ledger.File(r.g))
}

// lastOfEach keeps only the last word on each thing.
func lastOfEach(items []plan.Item) []plan.Item {
	var kept []plan.Item
	for _, item := range items {
		kept = append(slices.DeleteFunc(kept, sameThingAs(item)), item)
	}
	return kept
}

func sameThingAs(item plan.Item) func(plan.Item) bool {
	return func(other plan.Item) bool { return plan.SameThing(other, item) }
}
