package kubeletconfig

import (
	"bytes"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
	"time"

	"go.yaml.in/yaml/v3"

	"github.com/kubeletsvc/packer-plugin-kubelet/internal/text"
)

// MinDropInMinor is the first minor release whose --config-dir needs no feature switch.
const MinDropInMinor = 30

// ParseDropIn reads fields to bake into an image. Templates turn numbers and
// booleans into strings, which would stop kubelet, so those are turned back.
func ParseDropIn(data []byte) (Document, error) {
	document, err := Parse(data)
	if slices.Contains(document.OtherKinds, "KubeProxyConfiguration") {
		return document, errors.New("a KubeProxyConfiguration is cluster-wide, so an image cannot carry it; " +
			"hand it to kubeadm init, as docs/kubelet-config.md shows")
	}
	if len(document.OtherKinds) > 0 {
		return document, fmt.Errorf("kubelet cannot read a %s; keep only the %s", document.OtherKinds[0], kind)
	}
	if err != nil {
		return document, err
	}
	var t typist
	t.mapping(document.Fields, "")
	document.Unknown = slices.Compact(t.unknown)
	return document, errors.Join(t.problems...)
}

// typist gives values the types that kubelet wants, at every depth.
type typist struct {
	unknown  []string
	problems []error
}

func (t *typist) mapping(values map[string]any, prefix string) {
	for _, name := range slices.Sorted(maps.Keys(values)) {
		// kubelet does not read "logging.format" as a path.
		if _, spellsPath := fields[prefix+name]; spellsPath && strings.ContainsAny(name, ".[") {
			t.unknown = append(t.unknown, prefix+name)
		} else {
			values[name] = t.value(values[name], prefix+name)
		}
	}
}

func (t *typist) value(value any, path string) any {
	wanted := fieldAt(path).valueType
	nested, isMap := value.(map[string]any)
	items, isList := value.([]any)
	_, isFraction := value.(float64)
	switch {
	case wanted == "":
		t.unknown = append(t.unknown, path)
	case value == nil:
	case isFraction && wanted == str:
		t.problems = append(t.problems, fmt.Errorf("%s must be in quotes, or YAML reads 1.30 as 1.3", path))
	case isMap && (wanted == object || wanted == pairs || wanted == gates):
		t.mapping(nested, path+".")
	case isList && wanted == list:
		for i, item := range items {
			items[i] = t.value(item, path+"[]")
		}
	default:
		if coerced, ok := coerce(scalarText(value), wanted); ok && !isMap && !isList {
			return coerced
		}
		t.problems = append(t.problems, fmt.Errorf("%s must be %s", path, expectations[wanted]))
	}
	return value
}

var expectations = map[valueType]string{
	boolean: "true or false", integer: "a whole number", float: "a number", duration: "a duration such as 30s", timeSpan: "a duration such as 5s",
	quantity: "a single value", str: "a single value", list: "a list", pairs: "a mapping", gates: "a mapping", object: "a mapping",
}

func coerce(scalar string, wanted valueType) (any, bool) {
	switch wanted {
	case boolean:
		return text.Bool(scalar)
	case integer:
		number, err := strconv.Atoi(scalar)
		return number, err == nil
	case float:
		number, err := strconv.ParseFloat(scalar, 64)
		return number, err == nil
	case timeSpan:
		return coerce(field{valueType: timeSpan}.canonical(scalar), duration)
	case duration:
		_, err := time.ParseDuration(scalar)
		return scalar, err == nil
	}
	return scalar, wanted == str || wanted == quantity
}

// DropIn returns the document as a file for --config-dir.
func (d Document) DropIn() ([]byte, error) {
	out := bytes.NewBufferString("# Written by kubeletsvc from kubelet_config.\napiVersion: " + apiVersion + "\nkind: " + kind + "\n")
	if len(d.Fields) == 0 {
		return out.Bytes(), nil
	}
	encoder := yaml.NewEncoder(out)
	encoder.SetIndent(2)
	err := errors.Join(encoder.Encode(d.Fields), encoder.Close())
	return out.Bytes(), err
}

// Names lists the top-level fields.
func (d Document) Names() []string { return slices.Sorted(maps.Keys(d.Fields)) }

// Suggest returns the field that an unknown one is probably a typo of, or "".
func Suggest(path string) string {
	return text.Closest(path, slices.DeleteFunc(fieldPaths(), func(known string) bool { return known == path }))
}
