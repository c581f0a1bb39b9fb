// Package kubeletconfig reads KubeletConfiguration documents, works out a node's
// effective configuration, and compares the two by meaning.
package kubeletconfig

import (
	"errors"
	"fmt"
	"strings"

	"github.com/kubeletsvc/packer-plugin-kubelet/internal/base/text"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/base/yamltree"
)

// MaxSize is far above real use.
const MaxSize = 1 << 20

const (
	kind       = "KubeletConfiguration"
	apiVersion = "kubelet.config.k8s.io/v1beta1"
	header     = "apiVersion: " + apiVersion + "\nkind: " + kind + "\n"
)

// Document is one KubeletConfiguration, without its kind and apiVersion.
type Document struct {
	// Fields holds maps, lists, strings, bools, numbers and nils.
	Fields map[string]any
	// Tree is the document as it was written, with its lines.
	Tree *yamltree.Node
	// Complete marks kubeadm's ConfigMap, in which a field that is left out has its default.
	Complete bool
	// OtherKinds lists the documents beside it that are something else.
	OtherKinds []string
	// Unknown lists the paths in a drop-in that kubelet may not know.
	Unknown []string
}

// Parse finds the KubeletConfiguration among YAML or JSON documents, or inside
// the kubelet-config ConfigMap. A mapping with no kind counts as one.
func Parse(data []byte) (Document, error) {
	var found Document
	if len(data) > MaxSize {
		return found, fmt.Errorf("it is over the limit of %d MiB", MaxSize>>20)
	}
	source, err := text.Decode(data)
	if err == nil {
		err = found.search(source)
	}
	if err == nil && found.Fields == nil {
		err = fmt.Errorf("it holds no %s", kind)
	}
	return found, err
}

func (d *Document) search(source string) error {
	documents, err := yamltree.Parse(source, yamltree.InFile(""))
	for _, document := range documents {
		if key, field := document.FirstRepeated(); field != nil {
			return fmt.Errorf("line %d: %q is a repeated key; write each field once", field.Origin.Line, key)
		}
		if err := d.consider(document); err != nil {
			return err
		}
	}
	return err
}

var errNotMapping = errors.New("it is not a mapping of field names to values")

func (d *Document) consider(object *yamltree.Node) error {
	inner := object.Get("data", "kubelet")
	switch written := object.Str("kind"); {
	case object.Is(yamltree.Null):
	case !object.Is(yamltree.Mapping):
		return errNotMapping
	case written == kind || written == "":
		return d.take(object)
	case written == "List":
		for _, item := range object.List("items") {
			if err := d.consider(item); err != nil {
				return err
			}
		}
	case written == "ConfigMap" && inner.Is(yamltree.Scalar) && !d.Complete:
		d.Complete = true
		return d.search(inner.Text)
	default:
		d.OtherKinds = append(d.OtherKinds, written)
	}
	return nil
}

func (d *Document) take(object *yamltree.Node) error {
	if d.Fields != nil {
		return fmt.Errorf("it holds more than one %s; merge them into one", kind)
	}
	if version := object.Get("apiVersion"); version != nil && !strings.HasPrefix(version.Text, "kubelet.config.k8s.io/") {
		return fmt.Errorf("its apiVersion is %s; write %s", version.Text, apiVersion)
	}
	// A word such as "no" stays text until the type of its field is known, because it may be the value of a taint.
	object.Holds(func(node *yamltree.Node) bool {
		if truth, isBoolean := node.Typed.(bool); isBoolean && !strings.EqualFold(node.Text, fmt.Sprint(truth)) {
			node.Typed = nil
		}
		return false
	})
	d.Tree = object
	d.Fields = fieldsOf(object)
	return nil
}

func fieldsOf(document *yamltree.Node) map[string]any {
	fields, _ := document.Plain().(map[string]any)
	delete(fields, "kind")
	delete(fields, "apiVersion")
	return fields
}

// line returns the line of a field by its dotted path, or 0.
func (d Document) line(path string) int {
	node := d.Tree
	// A key of a map may have dots of its own, as in evictionHard.memory.available.
	for node != nil && node.Get(path) == nil {
		var step string
		step, path, _ = strings.Cut(path, ".")
		node = node.Get(step)
	}
	return node.At(path).Line
}
