package kubeletconfig

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/kubeletsvc/packer-plugin-kubelet/internal/base/secret"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/base/yamltree"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/kubelet/patch"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/kubelet/tables"
)

// Difference is one field that two configurations read differently.
type Difference struct {
	Path             string
	Expected, Actual string
	// Stated is false if the expected configuration leaves the field out.
	Stated bool
	Source Setting
}

// Compare lists the fields whose meanings differ, in path order.
func (n Node) Compare(expected Config) []Difference {
	actual := n.Effective
	meant := maps.Clone(expected)
	meant.applyDefaults(n.Sources.release())
	meant.applyGatedDefaults(n.withFlagGates(meant), n.Sources.release())
	meant.addEvictionDefaults(n.Sources.release(), n.Sources.Windows)
	paths := slices.AppendSeq(slices.Collect(maps.Keys(expected)), maps.Keys(actual))
	slices.Sort(paths)
	var differences []Difference
	for _, path := range slices.Compact(paths) {
		if meant.Meaning(path) == actual.Meaning(path) {
			continue
		}
		_, stated := expected[path]
		differences = append(differences, Difference{
			Path:     path,
			Expected: expected.show(path),
			Actual:   actual.show(path),
			Stated:   stated,
			Source:   actual.source(path),
		})
	}
	return differences
}

// Chosen spells out the fields that somebody has set to other than their defaults.
func (c Config) Chosen() map[string]string {
	chosen := map[string]string{}
	for path, setting := range c {
		if !setting.Default && !setting.Legacy && c.Meaning(path) != defaultMeaning(fieldAt(path)) {
			chosen[path] = c.show(path)
		}
	}
	return chosen
}

// source returns the setting at a path. For a map's key that is gone, it returns the flag that replaced the map.
func (c Config) source(path string) Setting {
	if setting, ok := c[path]; ok {
		return setting
	}
	top, _, _ := strings.Cut(path, ".")
	if fieldAt(top).Type != tables.Pairs || top == "featureGates" {
		return Setting{}
	}
	for _, sibling := range slices.Sorted(maps.Keys(c)) {
		if isWithin(sibling, top) && c[sibling].Flag != "" {
			return c[sibling]
		}
	}
	return Setting{}
}

func (c Config) show(path string) string {
	setting, isSet := c[path]
	field := fieldAt(path)
	switch {
	case isSet && secret.IsField(path):
		return secret.Hidden
	case isSet:
		return cmp.Or(scalarText(setting.Value), `""`)
	case defaultMeaning(field) != "":
		return fmt.Sprintf("unset (%s)", field.Default)
	}
	return "unset"
}

// PatchBehind returns the path of the first of kubeadm's patches that turns the document's value of a field into the
// one that a node has. It returns "" if none does.
func (d Document) PatchBehind(node Config, path string, patches []patch.File) string {
	meaningIn := func(root *yamltree.Node) string { return Document{Fields: fieldsOf(root)}.Flatten("").Meaning(path) }
	before := d.Tree
	for _, file := range patches {
		// The document may lack fields that kubeadm's own copy had, so a part that fails here proves nothing.
		after, _ := file.Apply(before)
		if meaningIn(after) == node.Meaning(path) && meaningIn(before) != node.Meaning(path) {
			return file.Path
		}
		before = after
	}
	return ""
}
