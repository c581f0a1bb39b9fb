package class

import (
	"cmp"
	"slices"
	"strings"

	"github.com/kubeletsvc/packer-plugin-kubelet/internal/base/pos"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/base/yamltree"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/finding"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/template/placeholder"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/template/schema"
)

// variable returns the class's definition of a variable, or nil.
func (c *clusterClass) variable(name string) *yamltree.Node {
	return withField(c.List("spec", "variables"), "name", name)
}

func (c *clusterClass) defines(name string) bool { return name == "builtin" || c.variable(name) != nil }

func schemaOf(variable *yamltree.Node) *yamltree.Node {
	return variable.Get("schema", "openAPIV3Schema")
}

// uncheckedVariables names those that have a rule which is not applied.
func (c *clusterClass) uncheckedVariables() []string {
	var names []string
	for _, variable := range c.List("spec", "variables") {
		if schema.HasUnchecked(schemaOf(variable)) {
			names = append(names, variable.Str("name"))
		}
	}
	return names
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
	for _, variable := range p.class.List("spec", "variables") {
		name, isRequired, definition := variable.Str("name"), variable.IsTrue("required"), schemaOf(variable)
		value := definition.Get("default")
		// An empty default only marks a value that each Cluster is meant to give.
		isLeftOpen := p.Cluster == nil && value.Plain() == "" || isPartlyKnown && value.Is(yamltree.Null)
		if isRequired && isLeftOpen {
			value = yamltree.NewString("${"+name+"}", definition.At())
		}
		switch {
		case p.data.Variables.Get(name) != nil:
		case !value.Is(yamltree.Null):
			p.data.Variables.Fields[name] = p.withDefaults(value, definition, true)
		case isRequired:
			p.add(schema.Refusal(p.Cluster.At("spec", "topology"), "the ClusterClass requires the variable %s.", name).
				Fixf("Add it to spec.topology.variables.").About(finding.Value(name)))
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
		if variable := p.class.variable(name); variable != nil {
			definition := schemaOf(variable)
			value := cmp.Or(yamltree.FirstOf(item.Get("value"), definition.Get("default")), &yamltree.Node{Origin: item.Origin})
			p.add(p.check(name, value, definition)...)
			p.data.Variables.Fields[name] = p.withDefaults(value, definition, true)
		} else if name != "" && !placeholder.In(name) && !p.class.hasOtherVariables() {
			p.add(schema.Refusal(item.At("name"), "the ClusterClass has no variable %s.", name).
				Fixf("Correct its name, or remove it.").About(finding.Value(name)))
		}
	}
}

func (p *patcher) check(name string, value, definition *yamltree.Node) []finding.Finding {
	findings, isChecked := p.class.checked[value]
	if isChecked {
		return findings
	}
	filled := p.withDefaults(value, definition, false)
	// At worst each part of the value is held against each part of the schema.
	const comparisonsInStep = 16
	if p.class.spend(p.class.spendOn(filled) * p.class.spendOn(definition) / comparisonsInStep) {
		findings = schema.CheckVariable(name, filled, definition)
	}
	p.class.checked[value] = findings
	return findings
}

// withDefaults fills in the defaults below a value. They apply only where their parent exists.
// With shapes, a placeholder whose type is not a string is shaped as well.
func (p *patcher) withDefaults(value, definition *yamltree.Node, shapes bool) *yamltree.Node {
	switch {
	case definition == nil || !p.class.spend(1+len(definition.Get("properties").Keys())):
	case value.Is(yamltree.List):
		filled := yamltree.NewList(value.Origin)
		for _, item := range value.Items {
			filled.Items = append(filled.Items, p.withDefaults(item, definition.Get("items"), shapes))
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
				yamltree.FirstOf(properties.Get(name), definition.Get("additionalProperties")), shapes)
		}
		return filled
	case shapes && definition.Str("type") != "string" && placeholder.IsWhole(value.Text):
		return p.shaped(value, definition)
	}
	return value
}

// shaped turns a placeholder into the value that it has by default, or else into a value of its type that has
// placeholders inside. A template can then take that apart as it would the real one.
func (p *patcher) shaped(value, definition *yamltree.Node) *yamltree.Node {
	if byDefault := placeholder.WithDefaults(value.Text); !strings.Contains(byDefault, "$") && byDefault != value.Text {
		if documents, _ := yamltree.Parse(byDefault, func(int) pos.Origin { return value.Origin }); len(documents) == 1 {
			return p.withDefaults(documents[0], definition, true)
		}
	}
	part := func() *yamltree.Node { return yamltree.NewString(p.class.renderer.NewPlaceholder(), value.Origin) }
	switch definition.Str("type") {
	case "boolean":
		p.data.Switches[value] = true
	case "array":
		p.Undecided = true
		return p.withDefaults(yamltree.NewList(value.Origin, part()), definition, true)
	case "object":
		p.isPartial = true
		p.Undecided = true
		fields := yamltree.NewMapping(value.Origin)
		for _, name := range definition.List("required") {
			if definition.Get("properties", name.Text, "default") == nil {
				fields.Fields[name.Text] = part()
			}
		}
		return p.withDefaults(fields, definition, true)
	}
	return value
}
