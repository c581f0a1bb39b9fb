package kubeadm

import (
	"reflect"
	"slices"
	"strconv"
	"strings"
)

// patchFault says why a patch cannot be applied. The reason never quotes the patch.
type patchFault struct {
	origin Origin
	reason string
	// unknown marks a fault that may go away once the placeholders are filled in.
	unknown bool
}

func faultAt(v *value, reason string) *patchFault {
	return &patchFault{v.origin, reason, v.isUnknown() || v.get("op").isUnknown() || v.get("path").isUnknown()}
}

func applyPatch(config, patch *value, patchType string) (*value, *patchFault) {
	switch {
	case patch.is(null):
		return config, nil
	case patchType == "json":
		return applyJSONPatch(config, patch)
	case !patch.is(mapping):
		return nil, faultAt(patch, "it must be a mapping of fields; the name of a list of operations needs +json")
	}
	return merge(config, patch, patchType != "merge")
}

// merge applies a merge patch or a strategic one. No list of a KubeletConfiguration has a merge key, so the two differ
// only in the $patch directive.
func merge(config, patch *value, strategic bool) (*value, *patchFault) {
	if !patch.is(mapping) {
		return patch, nil
	}
	merged := config.editable()
	directive := patch.get("$patch")
	if strategic && directive != nil {
		switch {
		case !config.is(mapping):
			// kubeadm drops a new mapping that holds a directive.
			return config, nil
		case directive.text == "delete":
			return &value{shape: mapping, origin: patch.origin, fields: map[string]*value{}}, nil
		case directive.text == "replace":
			replaced := patch.editable()
			delete(replaced.fields, "$patch")
			return replaced, nil
		}
		return nil, faultAt(directive, "$patch must be replace or delete")
	}
	if !config.is(mapping) {
		merged.origin = patch.origin
	}
	for _, key := range patch.keys() {
		field, fault := merge(config.get(key), patch.get(key), strategic)
		if fault != nil {
			return nil, fault
		}
		merged.fields[key] = field
		if field.is(null) {
			delete(merged.fields, key)
		}
	}
	return merged, nil
}

func applyJSONPatch(config, patch *value) (*value, *patchFault) {
	if !patch.is(list) {
		return nil, faultAt(patch, "a +json patch must be a list of operations")
	}
	if len(patch.items) > maxItems {
		return nil, &patchFault{origin: patch.origin, unknown: true}
	}
	for _, operation := range patch.items {
		changed, reason := applyOperation(config, operation)
		if reason != "" {
			return nil, faultAt(operation, reason)
		}
		// Each copy can double the configuration, so a short patch could make it endless.
		if operation.str("op") == "copy" && changed.hasMoreValuesThan(maxConfigValues) {
			return nil, &patchFault{origin: operation.origin, unknown: true}
		}
		config = changed
	}
	return config, nil
}

const noSuchPath = "the configuration does not have the path of this operation"

// applyOperation returns the new configuration, or the reason for which there is none.
func applyOperation(config, operation *value) (*value, string) {
	path := splitPointer(operation.str("path"))
	if len(path) == 0 {
		return nil, "each operation needs a path that begins with /"
	}
	given := &value{origin: operation.origin}
	if content := operation.get("value"); content != nil {
		given = content
	}
	switch name := operation.str("op"); name {
	case "add", "replace", "remove":
		return edit(config, path, name, given)
	case "test":
		if !reflect.DeepEqual(lookUp(config, path).plain(), given.plain()) && !given.holds((*value).isUnknown) {
			return nil, "its test fails"
		}
		return config, ""
	case "copy", "move":
		from := splitPointer(operation.str("from"))
		source := lookUp(config, from)
		// kubeadm's library copies a missing field as null.
		if source == nil && name == "copy" && len(from) > 0 && lookUp(config, from[:len(from)-1]).is(mapping) {
			source = &value{}
		}
		if source == nil || len(from) == 0 {
			return nil, noSuchPath
		}
		if name == "move" {
			config, _ = edit(config, from, "remove", nil)
		}
		copied := *source
		copied.origin = operation.origin
		return edit(config, path, "add", &copied)
	}
	return nil, "op must be add, remove, replace, move, copy or test"
}

var unescapePointer = strings.NewReplacer("~1", "/", "~0", "~")

func splitPointer(pointer string) []string {
	steps := strings.Split(pointer, "/")[1:]
	for i, step := range steps {
		steps[i] = unescapePointer.Replace(step)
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

func lookUp(v *value, path []string) *value {
	for _, step := range path {
		if index, valid := position(step, len(v.list())); valid {
			v = v.items[index]
		} else {
			v = v.get(step)
		}
	}
	return v
}

// edit returns a copy of the container in which the operation is done at the path.
func edit(container *value, path []string, operation string, given *value) (*value, string) {
	step := path[0]
	if len(path) > 1 {
		child, reason := edit(lookUp(container, path[:1]), path[1:], operation, given)
		if reason != "" {
			return nil, reason
		}
		return edit(container, path[:1], "replace", child)
	}
	if container.is(list) {
		return editList(container, step, operation, given)
	}
	// kubeadm's library lets "replace" set a field that is missing, although the standard does not.
	if !container.is(mapping) || operation == "remove" && container.get(step) == nil {
		return nil, noSuchPath
	}
	changed := container.with(given, step)
	if operation == "remove" {
		delete(changed.fields, step)
	}
	return changed, ""
}

func editList(container *value, step, operation string, given *value) (*value, string) {
	changed := &value{shape: list, origin: container.origin, items: slices.Clone(container.items)}
	length := len(changed.items)
	if operation == "add" {
		length++
		if step == "-" {
			step = "-1"
		}
	}
	index, valid := position(step, length)
	if !valid {
		return nil, noSuchPath
	}
	if given != nil {
		changed.origin = given.origin
	}
	switch operation {
	case "add":
		changed.items = slices.Insert(changed.items, index, given)
	case "remove":
		changed.items = slices.Delete(changed.items, index, index+1)
	default:
		changed.items[index] = given
	}
	return changed, ""
}
