package kubeletconfig

import (
	"maps"
	"slices"
	"strings"

	"github.com/kubeletsvc/packer-plugin-kubelet/internal/base/pos"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/kubelet/tables"
)

// Setting is one field's value and where it was last set.
type Setting struct {
	Value any
	pos.Origin
	// Flag is the argument that set it, if one did, and FlagName that flag's name.
	Flag, FlagName string
	// Default marks a value that kubelet adds, and Legacy a default that it has only without --config.
	Default, Legacy bool
}

// Config is a configuration flattened to dotted paths. A list is one value. A field that is absent has its default.
type Config map[string]Setting

// Flatten returns the document's fields as read from a file.
func (d Document) Flatten(file string) Config {
	config := Config{}
	config.patch(d, file, "", d.Fields)
	return config
}

// patch applies a JSON merge patch: maps merge, null deletes, and anything else replaces.
func (c Config) patch(d Document, file, prefix string, values map[string]any) {
	for name, value := range values {
		path := prefix + name
		origin := pos.Origin{File: file, Line: d.line(path)}
		switch value := value.(type) {
		case map[string]any:
			c.patch(d, file, path+".", value)
			if len(value) == 0 && path == "evictionHard" {
				// An empty map here is not the same as none, because it switches the default thresholds off.
				c[path] = Setting{Origin: origin}
			}
		case nil:
			c.clear(path)
		default:
			c[path] = Setting{Value: value, Origin: origin}
		}
	}
}

func (c Config) clear(path string) {
	delete(c, path)
	if valueType := fieldAt(path).Type; valueType == tables.Pairs || valueType == tables.Object {
		maps.DeleteFunc(c, func(other string, _ Setting) bool { return isWithin(other, path) })
	}
}

func isWithin(path, parent string) bool { return path == parent || strings.HasPrefix(path, parent+".") }

// Keys lists the keys of a map such as evictionHard, in order.
func (c Config) Keys(path string) []string {
	var keys []string
	for other := range c {
		if key, ok := strings.CutPrefix(other, path+"."); ok {
			keys = append(keys, key)
		}
	}
	slices.Sort(keys)
	return keys
}

// Text returns a field's value as it was written, or else its default.
func (c Config) Text(path string) string {
	if setting, isSet := c[path]; isSet {
		return scalarText(setting.Value)
	}
	return fieldAt(path).Default
}

// Items returns the items of a list, or else of its default.
func (c Config) Items(path string) []any {
	if setting, isSet := c[path]; isSet {
		items, _ := setting.Value.([]any)
		return items
	}
	items, _ := parseList(fieldAt(path).Default)
	return items
}

// Gate reports whether a feature gate is on in a release.
func (c Config) Gate(name string, minor int) bool {
	if _, isSet := c["featureGates."+name]; isSet {
		return c.Meaning("featureGates."+name) == "true"
	}
	gate, _ := tables.FeatureGates().Find(name, minor)
	group := map[tables.Stage]string{tables.Alpha: "AllAlpha", tables.Beta: "AllBeta"}[gate.Stage]
	if _, isSet := c["featureGates."+group]; isSet && !gate.Locked {
		return c.Meaning("featureGates."+group) == "true"
	}
	return gate.Default
}
