// Package plan compares what should exist on a target with what does, and
// applies the difference all or nothing.
package plan

import (
	"context"

	"github.com/kubeletsvc/packer-plugin-kubelet/internal/finding"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/target"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/target/tree"
)

// Item is one state of one thing on a target: a file, say, or its absence.
type Item interface {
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

// Cautious is an undo step that must take more care when others may have worked
// on the target since the step was recorded.
type Cautious interface {
	// Cautiously returns the step to take instead, or nil for none.
	Cautiously(joinedSince bool) Item
}

// Note is an error from an undo step that has done all that it safely can. The
// journal passes the finding on to the user, and does not try the step again.
type Note struct{ finding.Finding }

func (n Note) Error() string { return n.Rule.Title }

// SameThing reports whether two items are states of one thing.
func SameThing(a, b Item) bool { return a.Kind() == b.Kind() && tree.SameName(a.Name(), b.Name()) }

func label(item Item) string { return item.Kind() + " " + item.Name() }

func fingerprint(item Item) string {
	if editable, ok := item.(Editable); ok {
		return editable.Fingerprint()
	}
	return ""
}
