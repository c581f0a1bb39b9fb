// Package yamltree reads YAML and JSON as Kubernetes does, into a tree that knows where each value was written.
// No error quotes the input, which may hold secrets.
package yamltree

import (
	"maps"
	"slices"

	"github.com/kubeletsvc/packer-plugin-kubelet/internal/base/pos"
)

// Shape says what a Node is.
type Shape uint8

// The shapes.
const (
	Null Shape = iota
	Scalar
	List
	Mapping
)

// Node is a part of a document. Its methods accept nil, which stands for a missing part. A Node is never changed once
// it is built, so several trees can share it.
type Node struct {
	Shape Shape
	// Literal marks a "|" block, in which each line of Text has its own line in the file.
	Literal bool
	// Unquoted marks a scalar that was written with no quotes, and not as a block.
	Unquoted bool
	// Origin is the line of the node's key, or its own line if it has no key.
	Origin pos.Origin
	// Text is a scalar as written, and TextLine the line on which it begins.
	Text     string
	TextLine int
	// Typed is a scalar's boolean or number, and nil for a string.
	Typed  any
	Items  []*Node
	Fields map[string]*Node
	// Replaces is the earlier value, if the node's key is written twice in one mapping.
	Replaces *Node
}

// NewString returns a string.
func NewString(text string, origin pos.Origin) *Node {
	return &Node{Shape: Scalar, Text: text, Origin: origin, TextLine: origin.Line}
}

// NewList returns a list.
func NewList(origin pos.Origin, items ...*Node) *Node {
	return &Node{Shape: List, Origin: origin, Items: items}
}

// NewMapping returns an empty mapping.
func NewMapping(origin pos.Origin) *Node {
	return &Node{Shape: Mapping, Origin: origin, Fields: map[string]*Node{}}
}

// Is reports whether the node has the shape. A missing node is Null.
func (n *Node) Is(shape Shape) bool {
	if n == nil {
		return shape == Null
	}
	return n.Shape == shape
}

// Get returns the node at a path of keys, or nil.
func (n *Node) Get(path ...string) *Node {
	for _, key := range path {
		if n == nil {
			return nil
		}
		n = n.Fields[key]
	}
	return n
}

// Str returns the text of the scalar at a path, or "".
func (n *Node) Str(path ...string) string {
	if found := n.Get(path...); found != nil {
		return found.Text
	}
	return ""
}

// List returns the items of the list at a path, or nil.
func (n *Node) List(path ...string) []*Node {
	if found := n.Get(path...); found != nil {
		return found.Items
	}
	return nil
}

// At returns where the node at a path was written, or the zero Origin.
func (n *Node) At(path ...string) pos.Origin {
	if found := n.Get(path...); found != nil {
		return found.Origin
	}
	return pos.Origin{}
}

// IsTrue reports whether the node at a path is the boolean true.
func (n *Node) IsTrue(path ...string) bool {
	found := n.Get(path...)
	return found != nil && found.Typed == true
}

// Keys returns a mapping's keys in sorted order.
func (n *Node) Keys() []string {
	if n == nil || len(n.Fields) == 0 {
		return nil
	}
	keys := slices.AppendSeq(make([]string, 0, len(n.Fields)), maps.Keys(n.Fields))
	slices.Sort(keys)
	return keys
}

// LineOfText tells where a line of a scalar's text was written, counting from 1.
func (n *Node) LineOfText(line int) pos.Origin {
	origin := pos.Origin{File: n.Origin.File, Line: n.TextLine}
	if n.Literal && line > 0 {
		origin.Line += line - 1
	}
	return origin
}

// Holds reports whether the node, or any node inside it, passes the test.
func (n *Node) Holds(test func(*Node) bool) bool {
	if n == nil {
		return false
	}
	for _, field := range n.Fields {
		if field.Holds(test) {
			return true
		}
	}
	return test(n) || slices.ContainsFunc(n.Items, func(item *Node) bool { return item.Holds(test) })
}

// HasMoreValuesThan reports whether the tree has more nodes than the limit. It counts no further than that.
func (n *Node) HasMoreValuesThan(limit int) bool {
	count := 0
	return n.Holds(func(*Node) bool {
		count++
		return count > limit
	})
}

// FirstField returns the field that passes the test and is written first, at any depth. It returns nil if none does.
func (n *Node) FirstField(test func(key string, field *Node) bool) (firstKey string, first *Node) {
	n.Holds(func(parent *Node) bool {
		for key, field := range parent.Fields {
			if test(key, field) && (first == nil || field.Origin.Line < first.Origin.Line) {
				firstKey = key
				first = field
			}
		}
		return false
	})
	return firstKey, first
}

// FirstRepeated returns the first field whose key was already written in its mapping, or nil.
func (n *Node) FirstRepeated() (key string, field *Node) {
	return n.FirstField(func(_ string, field *Node) bool { return field.Replaces != nil })
}

// Plain returns the node as maps, slices, strings, booleans, numbers and nils.
func (n *Node) Plain() any {
	switch {
	case n.Is(Null):
		return nil
	case n.Is(List):
		items := make([]any, len(n.Items))
		for i, item := range n.Items {
			items[i] = item.Plain()
		}
		return items
	case n.Is(Mapping):
		fields := make(map[string]any, len(n.Fields))
		for key, field := range n.Fields {
			fields[key] = field.Plain()
		}
		return fields
	case n.Typed != nil:
		return n.Typed
	}
	return n.Text
}

// FirstOf returns the first node that is neither missing nor null.
func FirstOf(nodes ...*Node) *Node {
	for _, node := range nodes {
		if !node.Is(Null) {
			return node
		}
	}
	return nil
}
