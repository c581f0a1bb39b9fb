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

	"github.com/kubeletsvc/packer-plugin-kubelet/internal/base/text"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/kubelet/tables"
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
	// kubelet would start with a misspelt driver and silently use cgroupfs.
	driver, _ := document.Fields["cgroupDriver"].(string)
	if driver != "" && driver != "systemd" && driver != "cgroupfs" {
		t.problems = append(t.problems, fmt.Errorf("cgroupDriver must be systemd or cgroupfs, not %q", driver))
	}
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
		isMapKey := strings.HasSuffix(rowOf(prefix+"key"), "*")
		if !isMapKey && strings.ContainsAny(name, ".[") {
			t.unknown = append(t.unknown, prefix+name)
		} else {
			values[name] = t.value(values[name], prefix+name)
		}
	}
}

func (t *typist) value(value any, path string) any {
	wanted := fieldAt(path).Type
	nested, isMap := value.(map[string]any)
	items, isList := value.([]any)
	_, isFraction := value.(float64)
	switch {
	case wanted == tables.Unknown:
		t.unknown = append(t.unknown, path)
	case value == nil:
	case isFraction && wanted == tables.String:
		t.problems = append(t.problems, fmt.Errorf("%s must be in quotes, or YAML reads 1.30 as 1.3", path))
	case isMap && (wanted == tables.Object || wanted == tables.Pairs):
		t.mapping(nested, path+".")
	case isList && wanted == tables.List:
		for i, item := range items {
			items[i] = t.value(item, path+"[]")
		}
	default:
		if coerced, ok := coerce(scalarText(value), wanted); ok && !isMap && !isList {
			return coerced
		}
		t.problems = append(t.problems, fmt.Errorf("%s must be %s", path, Describe(wanted)))
	}
	return value
}

func coerce(scalar string, wanted tables.Type) (any, bool) {
	switch wanted {
	case tables.Bool:
		return text.Bool(scalar)
	case tables.Int32, tables.Int64, tables.Level:
		number, err := strconv.Atoi(scalar)
		return number, err == nil
	case tables.Float:
		number, err := strconv.ParseFloat(scalar, 64)
		return number, err == nil
	case tables.TimeSpan:
		return coerce(canonical(scalar, tables.TimeSpan), tables.Duration)
	case tables.Duration:
		_, err := time.ParseDuration(scalar)
		return scalar, err == nil
	}
	return scalar, wanted == tables.String || wanted == tables.Quantity
}

// DropInName is the name of the file that holds kubelet_config.
const DropInName = "50-kubeletsvc.conf"

// DropIn returns the document as a file for --config-dir.
func (d Document) DropIn() ([]byte, error) {
	out := bytes.NewBufferString("# Written by kubeletsvc from kubelet_config.\n" + header)
	if len(d.Fields) == 0 {
		return out.Bytes(), nil
	}
	encoder := yaml.NewEncoder(out)
	encoder.SetIndent(2)
	err := errors.Join(encoder.Encode(d.withImplied()), encoder.Close())
	return out.Bytes(), err
}

// withImplied adds the fields without which the others would stop kubelet. In a drop-in kubelet does not work them
// out, because it has applied its defaults already.
func (d Document) withImplied() map[string]any {
	fields := map[string]any{}
	if pulls, _ := d.Fields["maxParallelImagePulls"].(int); pulls > 1 {
		fields["serializeImagePulls"] = false
	}
	if d.Fields["cgroupsPerQOS"] == false {
		fields["enforceNodeAllocatable"] = []any{}
	}
	maps.Copy(fields, d.Fields)
	return fields
}

// Names lists the top-level fields.
func (d Document) Names() []string { return slices.Sorted(maps.Keys(d.Fields)) }

// Suggest returns the field that an unknown one is probably a typo of, or "".
func Suggest(path string) string {
	others := slices.DeleteFunc(tables.Fields().Names(tables.Newest), func(known string) bool {
		return known == path || strings.HasSuffix(known, "*") || strings.HasSuffix(known, "[]")
	})
	return text.Closest(path, others)
}
