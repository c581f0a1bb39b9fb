// Package kubeletconfig reads KubeletConfiguration documents, works out a node's
// effective configuration, and compares the two by meaning.
package kubeletconfig

import (
	"errors"
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/kubeletsvc/packer-plugin-kubelet/internal/base/text"
)

// Limits, far above real use.
const (
	MaxSize  = 1 << 20
	MaxDepth = 32
	maxNodes = 100_000 // counted through aliases
)

const (
	kind       = "KubeletConfiguration"
	apiVersion = "kubelet.config.k8s.io/v1beta1"
	header     = "apiVersion: " + apiVersion + "\nkind: " + kind + "\n"
)

// Document is one KubeletConfiguration, without its kind and apiVersion.
type Document struct {
	// Fields holds maps, lists, strings, bools, numbers and nils.
	Fields map[string]any
	// Lines has the line of each field, by its dotted path.
	Lines map[string]int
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
	decoder := yaml.NewDecoder(strings.NewReader(source))
	for {
		var node yaml.Node
		err := decoder.Decode(&node)
		if errors.Is(err, io.EOF) {
			return nil
		}
		if err != nil {
			return fmt.Errorf("it is not valid YAML or JSON: %w", err)
		}
		reader := nodeReader{lines: map[string]int{}}
		value, err := reader.read(node.Content[0], "", 0)
		if err == nil && value != nil {
			err = d.consider(value, reader.lines)
		}
		if err != nil {
			return err
		}
	}
}

func (d *Document) consider(value any, lines map[string]int) error {
	object, ok := value.(map[string]any)
	if !ok {
		return errors.New("it is not a mapping of field names to values")
	}
	switch object["kind"] {
	case kind, nil:
		if d.Fields != nil {
			return fmt.Errorf("it holds more than one %s; merge them into one", kind)
		}
		version, hasVersion := object["apiVersion"]
		if hasVersion && !strings.HasPrefix(fmt.Sprint(version), "kubelet.config.k8s.io/") {
			return fmt.Errorf("its apiVersion is %v; write %s", version, apiVersion)
		}
		delete(object, "kind")
		delete(object, "apiVersion")
		d.Fields = object
		d.Lines = lines
	case "List":
		items, _ := object["items"].([]any)
		for _, item := range items {
			if err := d.consider(item, nil); err != nil {
				return err
			}
		}
	case "ConfigMap":
		data, _ := object["data"].(map[string]any)
		if inner, ok := data["kubelet"].(string); ok && !d.Complete {
			d.Complete = true
			return d.search(inner)
		}
		fallthrough
	default:
		d.OtherKinds = append(d.OtherKinds, fmt.Sprint(object["kind"]))
	}
	return nil
}

// nodeReader turns YAML into plain values within the limits, and notes lines.
type nodeReader struct {
	lines map[string]int
	nodes int
	// asKubelet reads YAML 1.1, as kubelet does. It allows merge keys, and only notes a repeated key.
	asKubelet bool
	repeated  *yaml.Node
}

func (r *nodeReader) read(node *yaml.Node, path string, depth int) (any, error) {
	r.nodes++
	if depth > MaxDepth || r.nodes > maxNodes {
		return nil, fmt.Errorf("line %d: it is over the limit of %d levels or %d values",
			node.Line, MaxDepth, maxNodes)
	}
	switch node.Kind {
	case yaml.AliasNode:
		return r.read(node.Alias, path, depth+1)
	case yaml.MappingNode:
		return r.readMapping(node, path, depth)
	case yaml.SequenceNode:
		list := make([]any, len(node.Content))
		for i, item := range node.Content {
			var err error
			if list[i], err = r.read(item, path+"[]", depth+1); err != nil {
				return nil, err
			}
		}
		return list, nil
	}
	if on, isBool := text.Bool(node.Value); isBool && r.asKubelet && node.Style == 0 && isYAML11Bool(node.Value) {
		return on, nil
	}
	var scalar any = node.Value
	if tag := node.ShortTag(); tag == "!!null" || tag == "!!bool" || tag == "!!int" || tag == "!!float" {
		if err := node.Decode(&scalar); err != nil {
			return nil, fmt.Errorf("line %d: %w", node.Line, err)
		}
	}
	return scalar, nil
}

func (r *nodeReader) readMapping(node *yaml.Node, path string, depth int) (any, error) {
	object := map[string]any{}
	for i := 0; i < len(node.Content); i += 2 {
		key := node.Content[i]
		_, repeated := object[key.Value]
		isMerge := key.ShortTag() == "!!merge"
		if (repeated || isMerge) && !r.asKubelet {
			return nil, fmt.Errorf("line %d: %q is a repeated or merge key; write each field once", key.Line, key.Value)
		}
		if isMerge {
			if err := r.merge(object, node.Content[i+1], path, depth); err != nil {
				return nil, err
			}
			continue
		}
		if repeated {
			r.repeated = key
		}
		field := strings.TrimPrefix(path+"."+key.Value, ".")
		r.lines[field] = key.Line
		var err error
		if object[key.Value], err = r.read(node.Content[i+1], field, depth+1); err != nil {
			return nil, err
		}
	}
	return object, nil
}

// merge copies in the keys of the mapping that a "<<" key refers to.
func (r *nodeReader) merge(object map[string]any, node *yaml.Node, path string, depth int) error {
	value, err := r.read(node, path, depth+1)
	merged, _ := value.(map[string]any)
	maps.Copy(object, merged)
	return err
}

func isYAML11Bool(word string) bool {
	return slices.Contains(strings.Fields("y Y yes Yes YES on On ON n N no No NO off Off OFF"), word)
}
