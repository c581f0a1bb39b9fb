// Package plan compares what should exist on a target with what does, and
// applies the difference all or nothing.
package plan

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/kubeletsvc/packer-plugin-kubelet/internal/target"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/target/resource"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/target/tree"
)

// Change takes one thing from the state Before to the state Want.
type Change struct {
	Before, Want resource.Item
}

// Description is a Change in words.
type Description struct {
	// Action is create, update or remove.
	Action, Kind, Name, Before, After string
	IsLink                            bool
}

// Describe puts the change into words.
func (c Change) Describe() Description {
	change := Description{
		Action: "update",
		Kind:   c.Want.Kind(),
		Name:   c.Want.Name(),
		Before: c.Before.Describe(),
		After:  c.Want.Describe(),
	}
	subject := c.Want
	if change.Before == "" {
		change.Action = "create"
	} else if change.After == "" {
		change.Action = "remove"
		subject = c.Before
	}
	if file, isFile := subject.(resource.File); isFile {
		change.IsLink = file.Link != ""
	}
	return change
}

// Plan is a list of changes, worked out by making them in order on an overlay.
type Plan struct {
	Changes []Change
	// Unsupported lists the settings that this target does not have.
	Unsupported []resource.Item
	// After is the target as it will be.
	After *target.Target

	overlay *target.Writable
}

// New starts an empty plan for a target.
func New(t *target.Target) *Plan {
	overlay := t.Overlay()
	return &Plan{After: overlay.Target, overlay: overlay}
}

// Add plans what it takes to bring the items about, missing folders included.
func (p *Plan) Add(items ...resource.Item) error {
	for _, want := range items {
		parents, err := resource.ParentsOf(p.After, want)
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

// AddFirst is Add for a file that must be written before all other changes. Its folder must exist by then.
func (p *Plan) AddFirst(file resource.File) error {
	count := len(p.Changes)
	err := p.Add(file)
	p.Changes = slices.Concat(p.Changes[count:], p.Changes[:count])
	return err
}

// Touches reports whether the plan changes the thing of that name.
func (p *Plan) Touches(name string) bool {
	return slices.ContainsFunc(p.Changes, func(c Change) bool { return tree.SameName(c.Want.Name(), name) })
}

func (p *Plan) add(want resource.Item) error {
	before, err := want.Observe(p.After)
	if err != nil {
		return err
	}
	matcher, isMatcher := want.(resource.Matcher)
	if isMatcher && matcher.Matches(before) {
		return nil
	}
	// An overlay is in memory, so there is nothing to cancel.
	if err := want.Apply(context.Background(), p.overlay); err != nil {
		return err
	}
	if !isMatcher {
		after, err := want.Observe(p.After)
		if err != nil || identical(before, after) {
			return err
		}
	}
	p.Changes = append(p.Changes, Change{before, want})
	return nil
}

func label(item resource.Item) string { return item.Kind() + " " + item.Name() }
