// Package resource describes the things that an install brings about, such as files and folders, as states.
package resource

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/kubeletsvc/packer-plugin-kubelet/internal/target"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/target/tree"
)

// Item is one state of one thing on a target: a file, say, or its absence.
type Item interface {
	// Kind is stored in journals and ledgers, so it never changes.
	Kind() string
	Name() string
	// Observe returns the thing as it is now. Applying the result later undoes a change.
	Observe(t *target.Target) (Item, error)
	// Apply brings the state about. Doing so twice is harmless.
	Apply(ctx context.Context, w *target.Writable) error
	// Describe is the text for a diff, without secrets. It is "" for an absence.
	Describe() string
}

// Matcher is an Item that more than one state satisfies.
type Matcher interface {
	Matches(actual Item) bool
}

// Editable is an Item that people and other tools change too.
type Editable interface {
	// Fingerprint is the same for two states unless somebody's work lies between them.
	Fingerprint() string
}

// Replaceable is an Item that another tool may replace with its own.
type Replaceable interface {
	// IsForeign reports whether another tool has replaced our item. It is still ours
	// if it is one of our own files, or if it needs one of them.
	IsForeign(t *target.Target, own OwnFiles) bool
}

// SameThing reports whether two items are states of one thing.
func SameThing(a, b Item) bool { return a.Kind() == b.Kind() && tree.SameName(a.Name(), b.Name()) }

// OwnFiles lists the files that an install made under our own name, such as the launcher's settings.
type OwnFiles []string

// AreNamedIn reports whether a script or a command names one of the files. It ignores case, as Windows does.
func (own OwnFiles) AreNamedIn(text string) bool {
	text = strings.ToLower(text)
	return slices.ContainsFunc(own, func(path string) bool { return strings.Contains(text, strings.ToLower(path)) })
}

// Supposing returns an overlay of a target in which files and folders are as the items say.
func Supposing(t *target.Target, items ...Item) (*target.Target, error) {
	overlay := t.Overlay()
	for _, item := range items {
		parents, err := ParentsOf(overlay.Target, item)
		if err != nil {
			return nil, err
		}
		for _, step := range append(parents, item) {
			// An overlay is in memory, so there is nothing to cancel.
			if err := step.Apply(context.Background(), overlay); err != nil {
				return nil, fmt.Errorf("%s %s: %w", step.Kind(), step.Name(), err)
			}
		}
	}
	return overlay.Target, nil
}
