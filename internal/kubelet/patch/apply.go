package patch

import (
	"cmp"
	"reflect"

	"github.com/kubeletsvc/packer-plugin-kubelet/internal/base/yamltree"
)

// These limits are far above real use. Each copy can double a configuration, so a short patch could make it endless.
const (
	maxOperations = 1000
	// MaxValues applies to a configuration.
	MaxValues = 2000
)

// Failure says why kubeadm cannot apply a patch. Its Reason never quotes the patch.
type Failure struct {
	// Part is the document, operation or directive that fails.
	Part   *yamltree.Node
	Reason string
	// TooLarge means that the patch is over our limits. kubeadm may well apply it.
	TooLarge bool
}

// Apply returns the patched configuration, and the first failure. The parts that fail are passed over.
func (f File) Apply(config *yamltree.Node) (*yamltree.Node, *Failure) {
	var a applier
	for _, document := range f.Documents {
		switch {
		case document.Is(yamltree.Null):
		case f.Type == JSON:
			config = a.operations(config, document)
		case document.Is(yamltree.Mapping):
			config = a.merge(config, document, f.Type == Strategic)
		default:
			a.fail(document, "it must be a mapping of fields; the name of a list of operations needs +json")
		}
	}
	return config, a.failure
}

type applier struct{ failure *Failure }

func (a *applier) fail(part *yamltree.Node, reason string) {
	a.failure = cmp.Or(a.failure, &Failure{Part: part, Reason: reason})
}

// merge applies a merge patch or a strategic one. No list of a KubeletConfiguration has a merge key, so the two differ
// only in the $patch directive.
func (a *applier) merge(config, patch *yamltree.Node, strategic bool) *yamltree.Node {
	if !patch.Is(yamltree.Mapping) {
		return patch
	}
	if strategic && patch.Get("$patch") != nil {
		return a.directive(config, patch)
	}
	merged := config.Editable()
	if !config.Is(yamltree.Mapping) {
		merged.Origin = patch.Origin
	}
	for _, key := range patch.Keys() {
		merged.Fields[key] = a.merge(config.Get(key), patch.Get(key), strategic)
		if merged.Fields[key].Is(yamltree.Null) {
			delete(merged.Fields, key)
		}
	}
	return merged
}

func (a *applier) directive(config, patch *yamltree.Node) *yamltree.Node {
	switch directive := patch.Get("$patch"); {
	case !config.Is(yamltree.Mapping):
		// kubeadm drops a new mapping that holds a directive.
	case directive.Text == "delete":
		return yamltree.NewMapping(patch.Origin)
	case directive.Text == "replace":
		return patch.Edit("remove", yamltree.Pointer{"$patch"}, nil)
	default:
		a.fail(directive, "$patch must be replace or delete")
	}
	return config
}

func (a *applier) operations(config, patch *yamltree.Node) *yamltree.Node {
	if !patch.Is(yamltree.List) {
		a.fail(patch, "a +json patch must be a list of operations")
	}
	for i, operation := range patch.Items {
		changed, reason := applyOperation(config, operation)
		if i == maxOperations || operation.Str("op") == "copy" && changed.HasMoreValuesThan(MaxValues) {
			a.failure = cmp.Or(a.failure, &Failure{Part: operation, TooLarge: true})
			break
		}
		if changed == nil {
			a.fail(operation, cmp.Or(reason, "the configuration does not have the path of this operation"))
			continue
		}
		config = changed
	}
	return config
}

// applyOperation returns nil if the operation fails, with a reason unless that is a missing path.
func applyOperation(config, operation *yamltree.Node) (*yamltree.Node, string) {
	path := yamltree.ParsePointer(operation.Str("path"))
	if len(path) == 0 {
		return nil, "each operation needs a path that begins with /"
	}
	value := cmp.Or(operation.Get("value"), &yamltree.Node{Origin: operation.Origin})
	switch name := operation.Str("op"); name {
	case "add", "replace", "remove":
		// kubeadm's library lets "replace" set a field that is missing, although the standard does not.
		return config.Edit(name, path, value), ""
	case "test":
		if !reflect.DeepEqual(config.Find(path).Plain(), value.Plain()) {
			return nil, "its test fails"
		}
		return config, ""
	case "copy", "move":
		return copyOrMove(config, operation, path), ""
	}
	return nil, "op must be add, remove, replace, move, copy or test"
}

func copyOrMove(config, operation *yamltree.Node, path yamltree.Pointer) *yamltree.Node {
	from := yamltree.ParsePointer(operation.Str("from"))
	if len(from) == 0 {
		return nil
	}
	source := config.Find(from)
	if operation.Str("op") == "move" {
		config = config.Edit("remove", from, nil)
	} else if source == nil && config.Find(from[:len(from)-1]).Is(yamltree.Mapping) {
		// kubeadm's library copies a missing field as null.
		source = &yamltree.Node{}
	}
	if source == nil {
		return nil
	}
	copied := *source
	copied.Origin = operation.Origin
	return config.Edit("add", path, &copied)
}
