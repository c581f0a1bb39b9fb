package yamltree

import (
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/kubeletsvc/packer-plugin-kubelet/internal/base/pos"
)

// Editable returns a copy of a mapping whose fields may be set. Anything else gives an empty mapping.
func (n *Node) Editable() *Node {
	if !n.Is(Mapping) {
		return NewMapping(pos.Origin{})
	}
	return &Node{Shape: Mapping, Origin: n.Origin, Fields: maps.Clone(n.Fields)}
}

// With returns a copy of a mapping in which the field at the path is set.
func (n *Node) With(field *Node, path ...string) *Node {
	if len(path) == 0 {
		return field
	}
	changed := n.Editable()
	changed.Fields[path[0]] = n.Get(path[0]).With(field, path[1:]...)
	return changed
}

// Pointer is a JSON pointer such as /files/0/path, cut into its steps.
type Pointer []string

var unescapeStep = strings.NewReplacer("~1", "/", "~0", "~")

// ParsePointer returns no steps for a text that has no slash.
func ParsePointer(pointer string) Pointer {
	steps := strings.Split(pointer, "/")[1:]
	for i, step := range steps {
		steps[i] = unescapeStep.Replace(step)
	}
	return steps
}

// position reads an index into a list of the given length. A negative one counts from the end.
func position(step string, length int) (int, bool) {
	index, err := strconv.Atoi(step)
	if index < 0 {
		index += length
	}
	return index, err == nil && index >= 0 && index < length
}

// Find returns the node that a pointer names, or nil.
func (n *Node) Find(pointer Pointer) *Node {
	for _, step := range pointer {
		if index, isValid := position(step, len(n.List())); isValid {
			n = n.Items[index]
		} else {
			n = n.Get(step)
		}
	}
	return n
}

// Edit returns a copy in which JSON Patch's add, replace or remove is done. It returns nil if the tree lacks the place.
// In a mapping, replace is the same as add.
func (n *Node) Edit(operation string, pointer Pointer, value *Node) *Node {
	if len(pointer) == 0 || len(pointer) > MaxDepth {
		return nil
	}
	step := pointer[0]
	if len(pointer) > 1 {
		child := n.Find(pointer[:1]).Edit(operation, pointer[1:], value)
		if child == nil {
			return nil
		}
		return n.Edit("replace", pointer[:1], child)
	}
	if n.Is(List) {
		return n.editList(operation, step, value)
	}
	if !n.Is(Mapping) || operation == "remove" && n.Get(step) == nil {
		return nil
	}
	changed := n.With(value, step)
	if operation == "remove" {
		delete(changed.Fields, step)
	}
	return changed
}

// editList blames the whole list on the value, because a list counts as one field of a configuration.
func (n *Node) editList(operation, step string, value *Node) *Node {
	changed := NewList(n.Origin, slices.Clone(n.Items)...)
	length := len(changed.Items)
	if operation == "add" {
		length++
		if step == "-" {
			step = "-1"
		}
	}
	index, isValid := position(step, length)
	if !isValid {
		return nil
	}
	if value != nil {
		changed.Origin = value.Origin
	}
	switch operation {
	case "add":
		changed.Items = slices.Insert(changed.Items, index, value)
	case "remove":
		changed.Items = slices.Delete(changed.Items, index, index+1)
	default:
		changed.Items[index] = value
	}
	return changed
}
