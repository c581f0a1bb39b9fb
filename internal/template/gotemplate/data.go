package gotemplate

import "github.com/kubeletsvc/packer-plugin-kubelet/internal/base/yamltree"

// Data is what templates see as the dot. A placeholder in it is taken to be a value that is not empty.
type Data struct {
	Variables *yamltree.Node
	// Switches are the placeholders that stand for a boolean. A condition on one of them cannot be decided.
	Switches map[*yamltree.Node]bool

	values map[string]any
}

// unknownSwitch is the stand-in of one of the Switches.
type unknownSwitch string

// valuesFor shares the values between the templates that cannot change them.
func (d *Data) valuesFor(r *Renderer, p *program) map[string]any {
	if d.values != nil && !p.changesValues {
		return d.values
	}
	values, _ := d.plain(r, d.Variables).(map[string]any)
	if !p.changesValues {
		d.values = values
	}
	return values
}

// plain returns a node as it comes out of JSON, where every number is a float64.
func (d *Data) plain(r *Renderer, node *yamltree.Node) any {
	r.allSteps++
	switch {
	case node.Is(yamltree.Mapping):
		fields := make(map[string]any, len(node.Fields))
		for key, field := range node.Fields {
			fields[r.hidden.HideVariables(key)] = d.plain(r, field)
		}
		return fields
	case node.Is(yamltree.List):
		items := make([]any, len(node.Items))
		for i, item := range node.Items {
			items[i] = d.plain(r, item)
		}
		return items
	case d.Switches[node]:
		return unknownSwitch(r.hidden.HideVariables(node.Text))
	}
	switch value := node.Plain().(type) {
	case string:
		return r.hidden.HideVariables(value)
	case int:
		return float64(value)
	case uint64:
		return float64(value)
	default:
		return value
	}
}
