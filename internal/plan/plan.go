package plan

import (
	"errors"
	"fmt"
	"slices"

	"github.com/kubeletsvc/packer-plugin-kubelet/internal/guest"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/report"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/tree"
)

// Change takes one thing from the state Before to the state Want.
type Change struct {
	Before, Want Item
}

// Report describes the change for a result.
func (c Change) Report() report.Change {
	change := report.Change{Action: "update", Kind: c.Want.Kind(), Name: c.Want.Name(), Before: c.Before.Describe(), After: c.Want.Describe()}
	if change.Before == "" {
		change.Action = "create"
	} else if change.After == "" {
		change.Action = "remove"
	}
	return change
}

// Plan is a list of changes, worked out by rehearsing them in order.
type Plan struct {
	Changes []Change
	// Unsupported lists the settings that this guest does not have.
	Unsupported []Item
	// After is the guest as it will be.
	After *guest.Guest
}

// New starts an empty plan for a guest.
func New(g *guest.Guest) *Plan { return &Plan{After: g.Rehearsal()} }

// Add plans what it takes to bring the items about, missing folders included.
func (p *Plan) Add(items ...Item) error {
	for _, want := range items {
		parents, err := parentsOf(p.After, want)
		if err == nil {
			err = p.Add(parents...)
		}
		if err == nil {
			err = p.add(want)
		}
		if errors.Is(err, errors.ErrUnsupported) {
			p.Unsupported = append(p.Unsupported, want)
		} else if err != nil {
			return fmt.Errorf("%s: %w", label(want), err)
		}
	}
	return nil
}

// Touches reports whether the plan changes the thing of that name.
func (p *Plan) Touches(name string) bool {
	return slices.ContainsFunc(p.Changes, func(c Change) bool { return tree.SameName(c.Want.Name(), name) })
}

func (p *Plan) add(want Item) error {
	before, err := want.Observe(p.After)
	if err != nil {
		return err
	}
	matcher, judgesItself := want.(Matcher)
	if judgesItself && matcher.Matches(before) {
		return nil
	}
	if err := want.Apply(p.After); err != nil {
		return err
	}
	if !judgesItself {
		if after, err := want.Observe(p.After); err != nil || identical(before, after) {
			return err
		}
	}
	p.Changes = append(p.Changes, Change{before, want})
	return nil
}
