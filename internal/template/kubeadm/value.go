package kubeadm

import (
	"maps"
	"slices"
)

type shape uint8

const (
	null shape = iota
	scalar
	list
	mapping
)

// value is a part of a YAML or JSON document that knows where it was written. Its methods accept nil, which stands
// for a missing part. A value is never changed once it is built, so documents and predictions can share it.
type value struct {
	shape shape
	// origin is the line of the value's key, or its own line if it has no key.
	origin Origin
	// text is a scalar as written. typed is its boolean or number, and nil for a string.
	text  string
	typed any
	// textLine is the line on which a scalar's text begins. In a literal block, each line of text has its own line.
	textLine int
	literal  bool
	items    []*value
	fields   map[string]*value
}

func newString(text string, origin Origin) *value {
	return &value{shape: scalar, text: text, origin: origin}
}

func (v *value) is(s shape) bool {
	if v == nil {
		return s == null
	}
	return v.shape == s
}

func (v *value) get(path ...string) *value {
	for _, key := range path {
		if v == nil {
			return nil
		}
		v = v.fields[key]
	}
	return v
}

func (v *value) str(path ...string) string {
	if found := v.get(path...); found != nil {
		return found.text
	}
	return ""
}

func (v *value) list(path ...string) []*value {
	if found := v.get(path...); found != nil {
		return found.items
	}
	return nil
}

func (v *value) at(path ...string) Origin {
	if found := v.get(path...); found != nil {
		return found.origin
	}
	return Origin{}
}

func (v *value) isTrue(path ...string) bool {
	found := v.get(path...)
	return found != nil && found.typed == true
}

func (v *value) keys() []string {
	if v == nil {
		return nil
	}
	return slices.Sorted(maps.Keys(v.fields))
}

// isUnknown reports whether the value is a scalar that holds a placeholder.
func (v *value) isUnknown() bool { return v.is(scalar) && HasUnknown(v.text) }

// holds reports whether the value, or any value inside it, passes the test.
func (v *value) holds(test func(*value) bool) bool {
	if v == nil {
		return false
	}
	for _, field := range v.fields {
		if field.holds(test) {
			return true
		}
	}
	return test(v) || slices.ContainsFunc(v.items, func(item *value) bool { return item.holds(test) })
}

func (v *value) hasMoreValuesThan(limit int) bool {
	count := 0
	return v.holds(func(*value) bool {
		count++
		return count > limit
	})
}

// findAll returns the fields of that name in the value, and in the mappings that it has as fields.
func (v *value) findAll(name string) []*value {
	var found []*value
	for _, key := range v.keys() {
		if key == name {
			found = append(found, v.get(key))
		} else {
			found = append(found, v.get(key).findAll(name)...)
		}
	}
	return found
}

// editable returns a copy of a mapping whose fields may be set. Anything else gives an empty mapping.
func (v *value) editable() *value {
	if !v.is(mapping) {
		return &value{shape: mapping, fields: map[string]*value{}}
	}
	return &value{shape: mapping, origin: v.origin, fields: maps.Clone(v.fields)}
}

// with returns a copy of a mapping in which the field at the path is set.
func (v *value) with(field *value, path ...string) *value {
	if len(path) == 0 {
		return field
	}
	changed := v.editable()
	changed.fields[path[0]] = v.get(path[0]).with(field, path[1:]...)
	return changed
}

// plain returns the value as encoding/json would hold it.
func (v *value) plain() any {
	switch {
	case v.is(null):
		return nil
	case v.is(list):
		items := make([]any, len(v.items))
		for i, item := range v.items {
			items[i] = item.plain()
		}
		return items
	case v.is(mapping):
		fields := map[string]any{}
		for key, field := range v.fields {
			fields[key] = field.plain()
		}
		return fields
	case v.typed != nil:
		return v.typed
	}
	return v.text
}

func firstOf(values ...*value) *value {
	for _, v := range values {
		if !v.is(null) {
			return v
		}
	}
	return nil
}
