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
	return document, coerceAll(document.Fields, "")
}

func coerceAll(values map[string]any, prefix string) error {
	var problems []error
	for _, name := range slices.Sorted(maps.Keys(values)) {
		path, wanted := prefix+name, fieldAt(prefix+name).valueType
		nested, isMap := values[name].(map[string]any)
		if isMap && (wanted == "" || wanted == object || wanted == pairs || wanted == gates) {
			problems = append(problems, coerceAll(nested, path+"."))
		} else if coerced, ok := coerce(values[name], wanted); ok {
			values[name] = coerced
		} else {
			problems = append(problems, fmt.Errorf("%s must be %s", path, expectations[wanted]))
		}
	}
	return errors.Join(problems...)
}

var expectations = map[valueType]string{
	boolean: "true or false", integer: "a whole number", float: "a number", duration: "a duration such as 30s",
	quantity: "a single value", str: "a single value", list: "a list", pairs: "a mapping", gates: "a mapping", object: "a mapping",
}

func coerce(value any, wanted valueType) (any, bool) {
	if value == nil || wanted == "" {
		return value, true
	}
	switch value.(type) {
	case []any:
		return value, wanted == list
	case map[string]any:
		return nil, false
	}
	scalar := scalarText(value)
	switch wanted {
	case boolean:
		return text.Bool(scalar)
	case integer:
		number, err := strconv.Atoi(scalar)
		return number, err == nil
	case float:
		number, err := strconv.ParseFloat(scalar, 64)
		return number, err == nil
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

// Suggest reports whether kubelet knows a top-level field and, if not, what was probably meant.
func Suggest(name string) (suggestion string, known bool) {
	if _, known = fields[name]; known && !strings.Contains(name, ".") {
		return "", true
	}
	return text.Closest(name, fieldPaths()), false
}
