package class

import (
	"cmp"
	"slices"
	"strings"

	"github.com/kubeletsvc/packer-plugin-kubelet/internal/base/lazy"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/base/pos"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/base/yamltree"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/finding"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/template/placeholder"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/template/schema"
)

// variable is one that a class defines.
type variable struct {
	name       string
	isRequired bool
	// written is the variable's OpenAPI schema, and schema is the same when it is ready to check a value.
	written *yamltree.Node
	schema  schema.Schema
}

func (c *clusterClass) readVariables() {
	for _, item := range c.List("spec", "variables") {
		written := item.Get("schema", "openAPIV3Schema")
		c.variables = append(c.variables, variable{item.Str("name"), item.IsTrue("required"), written, schema.New(written)})
	}
}

func (c *clusterClass) defines(name string) bool {
	return name == "builtin" || slices.ContainsFunc(c.variables, func(v variable) bool { return v.name == name })
}

// hasOtherVariables reports whether a Runtime Extension defines variables too, which we cannot see.
func (c *clusterClass) hasOtherVariables() bool {
	return slices.ContainsFunc(c.List("spec", "patches"), func(patch *yamltree.Node) bool {
		return patch.Get("external", "discoverVariablesExtension") != nil
	})
}

var variableSteps = strings.NewReplacer("[", ".", "]", "")

// variablePath cuts a path such as a.b[0].c into its steps.
func variablePath(written string) yamltree.Pointer {
	return strings.Split(variableSteps.Replace(written), ".")
}

// setVariables gives each variable its value for the pool. An override replaces the whole of the Cluster's value.
func (p *patcher) setVariables() {
	given := p.Cluster.Get("spec", "topology", "variables")
	p.data.Variables = yamltree.NewMapping(given.At())
	p.data.Switches = map[*yamltree.Node]bool{}
	p.isPartial = !p.isInTopology()
	p.setGiven(given.List())
	isOpen := func(item *yamltree.Node) bool { return placeholder.In(item.Str() + item.Str("name")) }
	isPartlyKnown := p.Cluster == nil || isOpen(given) || slices.ContainsFunc(given.List(), isOpen)
	for _, v := range p.class.variables {
		switch byDefault := v.written.Get("default"); {
		case p.data.Variables.Get(v.name) != nil:
		case v.isRequired && p.Cluster == nil && byDefault.Plain() == "":
			// Such a default only marks a value that each Cluster is meant to give.
			p.data.Variables.Fields[v.name] = p.unknownVariable(v)
		case !byDefault.Is(yamltree.Null):
			p.data.Variables.Fields[v.name] = p.withDefaults(byDefault, v.written, p.shaped)
		case v.isRequired && isPartlyKnown:
			p.data.Variables.Fields[v.name] = p.unknownVariable(v)
		case v.isRequired:
			p.add(schema.Refusal(p.Cluster.At("spec", "topology"), "the ClusterClass requires the variable %s.", v.name).
				Fixf("Add it to spec.topology.variables.").About(named(v.name)))
		}
	}
	p.setGiven(p.topology.List("variables", "overrides"))
	p.data.Variables.Fields["builtin"] = p.builtins()
}

func (p *patcher) setGiven(items []*yamltree.Node) {
	for _, item := range items {
		if !p.class.spend(1) {
			return
		}
		name := item.Str("name")
		at := slices.IndexFunc(p.class.variables, func(v variable) bool { return v.name == name })
		if at < 0 {
			if name != "" && !placeholder.In(name) && !p.class.hasOtherVariables() {
				p.add(schema.Refusal(item.At("name"), "the ClusterClass has no variable %s.", name).
					Fixf("Correct its name, or remove it.").About(named(name)))
			}
			continue
		}
		v := p.class.variables[at]
		value := cmp.Or(yamltree.FirstOf(item.Get("value"), v.written.Get("default")), &yamltree.Node{Origin: item.Origin})
		p.add(p.check(v, value)...)
		p.data.Variables.Fields[name] = p.withDefaults(value, v.written, p.shaped)
	}
}

func (p *patcher) check(v variable, value *yamltree.Node) []finding.Finding {
	findings, isChecked := p.class.checked[value]
	if isChecked {
		return findings
	}
	filled := p.withDefaults(value, v.written, asWritten)
	// At worst each part of the value is held against each part of the schema.
	const comparisonsInStep = 16
	if p.class.spend(p.class.spendOn(filled) * p.class.spendOn(v.written) / comparisonsInStep) {
		findings = v.schema.Check(v.name, filled)
	}
	p.class.checked[value] = findings
	return findings
}

func (p *patcher) unknownVariable(v variable) *yamltree.Node {
	return p.withDefaults(yamltree.NewString("${"+v.name+"}", v.written.At()), v.written, p.shaped)
}

// substitute returns what takes the place of a placeholder whose type is not a string.
type substitute func(value, definition *yamltree.Node) *yamltree.Node

func asWritten(value, _ *yamltree.Node) *yamltree.Node { return value }

// withDefaults fills in the defaults below a value. They apply only where their parent exists.
func (p *patcher) withDefaults(value, definition *yamltree.Node, forPlaceholder substitute) *yamltree.Node {
	switch {
	case definition == nil || !p.class.spend(1+len(definition.Get("properties").Keys())):
	case value.Is(yamltree.List):
		filled := yamltree.NewList(value.Origin)
		for _, item := range value.Items {
			filled.Items = append(filled.Items, p.withDefaults(item, definition.Get("items"), forPlaceholder))
		}
		return filled
	case value.Is(yamltree.Mapping):
		filled := value.Editable()
		properties := definition.Get("properties")
		for _, name := range properties.Keys() {
			if byDefault := properties.Get(name, "default"); byDefault != nil && filled.Get(name).Is(yamltree.Null) {
				filled.Fields[name] = byDefault
			}
		}
		for name, field := range filled.Fields {
			filled.Fields[name] = p.withDefaults(field,
				yamltree.FirstOf(properties.Get(name), definition.Get("additionalProperties")), forPlaceholder)
		}
		return filled
	case definition.Str("type") != "string" && placeholder.IsWhole(value.Text):
		return forPlaceholder(value, definition)
	}
	return value
}

// defaultValue matches a ${VAR:=default}.
var defaultValue = lazy.Regexp(`^\$\{ *\w+ *:?[=-]([^$]*)\}$`)

// shaped turns a placeholder into the value that it has by default, or else into a value of its type that has
// placeholders inside. A template can then take that apart as it would the real one.
func (p *patcher) shaped(value, definition *yamltree.Node) *yamltree.Node {
	if match := defaultValue().FindStringSubmatch(value.Text); match != nil {
		if documents, _ := yamltree.Parse(match[1], func(int) pos.Origin { return value.Origin }); len(documents) == 1 {
			return p.withDefaults(documents[0], definition, p.shaped)
		}
	}
	part := func() *yamltree.Node { return yamltree.NewString(p.class.renderer.NewPlaceholder(), value.Origin) }
	switch definition.Str("type") {
	case "boolean":
		p.data.Switches[value] = true
	case "array":
		p.Undecided = true
		return p.withDefaults(yamltree.NewList(value.Origin, part()), definition, p.shaped)
	case "object":
		p.isPartial = true
		p.Undecided = true
		fields := yamltree.NewMapping(value.Origin)
		for _, name := range definition.List("required") {
			if definition.Get("properties", name.Text, "default") == nil {
				fields.Fields[name.Text] = part()
			}
		}
		return p.withDefaults(fields, definition, p.shaped)
	}
	return value
}
