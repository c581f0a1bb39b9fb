// Package plan compares what should exist on a guest with what does, and
// applies the difference all or nothing.
package plan

import (
	"bytes"
	"encoding/json"
	"fmt"

	"github.com/kubeletsvc/packer-plugin-kubelet/internal/guest"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/tree"
)

// Item is one state of one thing on a guest: a file, say, or its absence.
// Items are stored in images as JSON, so a released one's fields never change.
type Item interface {
	Kind() string
	Name() string
	// Observe returns the thing as it is now. Applying that undoes a change.
	Observe(g *guest.Guest) (Item, error)
	// Apply brings the state about. Doing so twice is harmless.
	Apply(g *guest.Guest) error
	// Describe is the text for a diff, without secrets. It is "" for an absence.
	Describe() string
}

// Matcher is an Item that more than one state satisfies.
type Matcher interface {
	Matches(actual Item) bool
}

// Replaceable is an Item that others may put their own in place of.
type Replaceable interface {
	// IsForeign tells such a one from ours, edited or not.
	IsForeign(g *guest.Guest) bool
}

// IsForeign reports whether an observed item is others' own work.
func IsForeign(g *guest.Guest, item Item) bool {
	replaceable, ok := item.(Replaceable)
	return ok && replaceable.IsForeign(g)
}

// SameThing reports whether two items are states of one thing.
func SameThing(a, b Item) bool { return a.Kind() == b.Kind() && tree.SameName(a.Name(), b.Name()) }

func label(item Item) string { return item.Kind() + " " + item.Name() }

var decoders = map[string]func([]byte) (Item, error){}

// Register lets journals and ledgers hold items of type T.
func Register[T Item]() {
	var zero T
	decoders[zero.Kind()] = func(data []byte) (Item, error) {
		var item T
		err := json.Unmarshal(data, &item)
		return item, err
	}
}

// stored is an Item in a file.
type stored struct{ Item }

type envelope struct {
	Kind  string          `json:"kind"`
	State json.RawMessage `json:"state"`
}

func (s stored) MarshalJSON() ([]byte, error) {
	return json.Marshal(envelope{s.Kind(), encode(s.Item)})
}

func (s *stored) UnmarshalJSON(data []byte) error {
	var outer envelope
	err := json.Unmarshal(data, &outer)
	if err != nil {
		return err
	}
	decode, known := decoders[outer.Kind]
	if !known {
		return fmt.Errorf("unknown kind of entry %q", outer.Kind)
	}
	s.Item, err = decode(outer.State)
	return err
}

func encode(value any) []byte {
	data, err := json.Marshal(value)
	if err != nil {
		panic(err) // Items are plain data.
	}
	return data
}

func identical(a, b Item) bool { return bytes.Equal(encode(a), encode(b)) }
