package kubeadm

import (
	"maps"
	"slices"
	"strings"

	"github.com/kubeletsvc/packer-plugin-kubelet/internal/base/yamltree"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/template/placeholder"
)

// WithDefaults returns the object as it is if each ${VAR:=default} in kubelet's settings is left at its default.
// It returns nil if there is none.
func (o *Object) WithDefaults() *Object {
	filled := *o
	hasDefault := false
	fill := func(text string) string {
		if !strings.Contains(text, "${") {
			return text
		}
		result := placeholder.WithDefaults(text)
		if placeholder.IsWhole(text) {
			// clusterctl fills in the text of the YAML, so quotes around a whole value are not a part of it.
			result = strings.Trim(result, `"'`)
		}
		hasDefault = hasDefault || result != text
		return result
	}
	for _, section := range sections {
		if registration := o.spec.Get(section, "nodeRegistration"); registration != nil {
			filled.spec = filled.spec.With(withTexts(registration, fill), section, "nodeRegistration")
		}
	}
	filled.files = slices.Clone(o.files)
	for i, file := range o.files {
		if file.isConfiguration() && !file.isEncoded {
			filled.files[i].content = fill(file.content)
		}
	}
	if !hasDefault {
		return nil
	}
	return &filled
}

// withTexts returns a copy of a node in which each scalar's text has passed through a function.
func withTexts(node *yamltree.Node, change func(string) string) *yamltree.Node {
	changed := *node
	changed.Items = slices.Clone(node.Items)
	changed.Fields = maps.Clone(node.Fields)
	changed.Text = change(node.Text)
	for i, item := range node.Items {
		changed.Items[i] = withTexts(item, change)
	}
	for key, field := range node.Fields {
		changed.Fields[key] = withTexts(field, change)
	}
	return &changed
}
