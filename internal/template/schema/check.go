package schema

import (
	"cmp"
	"encoding/json"
	"slices"
	"strings"

	"github.com/kubeletsvc/packer-plugin-kubelet/internal/base/pos"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/base/yamltree"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/finding"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/template/placeholder"
)

// Refusal starts a finding about something that keeps the cluster from making the machine at all.
func Refusal(at pos.Origin, format string, args ...any) finding.Finding {
	return finding.TemplateInvalid.At(at, "The cluster refuses this: "+format, args...).Observed().Stopping()
}

// refusals validates a value. knowsAllFields is false for a CRD, to which a newer Cluster API may add fields.
func (v Validator) refusals(s *Schema, value *yamltree.Node, name string, knowsAllFields bool) []finding.Finding {
	// Two edits turn almost any short name into another.
	const shortest = 4
	var findings []finding.Finding
	for _, fault := range v.Faults(s, value, name) {
		at := fault.Value.Origin
		found := Refusal(at, "%s has no field %s.", fault.Name, fault.Field).Fixf("Correct its name or its place.")
		switch {
		case fault.Requirement != "":
			found = Refusal(at, "%s must %s.", fault.Name, fault.Requirement).Fixf("%s", fault.Fix)
		case fault.Home != "":
			found = found.Fixf("Move it directly under %s.", fault.Home)
		case fault.Meant != "" && len(fault.Field) >= shortest:
			found = found.Fixf("Write %s.", fault.Meant)
		case !knowsAllFields:
			found = finding.FieldIgnored.At(at, "%s has no field %s in Cluster API %s.", fault.Name, fault.Field, release).
				Fixf("Correct its name or its place, unless your Cluster API is newer and has it.")
		}
		findings = append(findings, found.About(finding.Value(cmp.Or(fault.Field, strings.TrimPrefix(fault.Name, anItemOf)))))
	}
	return findings
}

// CheckVariable returns what the cluster refuses in the value of a variable. A keyword of its schema that has the wrong
// type, such as a placeholder, does not apply.
func CheckVariable(name string, value, written *yamltree.Node) []finding.Finding {
	var s Schema
	_ = json.Unmarshal([]byte(asJSON(written.Plain())), &s)
	s.dropUnjudged(written)
	return Validator{}.refusals(&s, value, "the variable "+name, true)
}

// dropUnjudged removes the keywords that would refuse a value only because we do not know all that they say.
func (s *Schema) dropUnjudged(written *yamltree.Node) {
	if s == nil {
		return
	}
	if placeholder.In(s.Pattern) {
		s.Pattern = ""
	}
	if written.Get("enum").Holds(placeholder.Is) {
		s.Enum = nil
	}
	if choices := written.Get("oneOf"); choices.Holds(placeholder.Is) || HasUnchecked(choices) {
		s.OneOf = nil
	}
	s.Items.dropUnjudged(written.Get("items"))
	s.AdditionalProperties.dropUnjudged(written.Get("additionalProperties"))
	for name, property := range s.Properties {
		property.dropUnjudged(written.Get("properties", name))
	}
}

// HasUnchecked reports whether the schema of a variable has a rule that CheckVariable passes over.
func HasUnchecked(written *yamltree.Node) bool {
	return written.Holds(func(part *yamltree.Node) bool {
		isSet := func(keyword string) bool { return part.Get(keyword) != nil }
		_, isKnown := formats[part.Str("format")]
		return slices.ContainsFunc([]string{"x-kubernetes-validations", "allOf", "anyOf", "not"}, isSet) ||
			part.Str("type") == "string" && isSet("format") && !isKnown
	})
}

var (
	ranges = &Schema{Type: "object", Properties: map[string]*Schema{
		"cidrBlocks": {Type: "array", Items: &Schema{Type: "string"}},
	}}
	clusterNetwork = &Schema{Type: "object", Properties: map[string]*Schema{
		"pods": ranges, "services": ranges, "serviceDomain": {Type: "string"}, "apiServerPort": {Type: "integer"},
	}}
)

// CheckNetwork returns what the cluster refuses in a Cluster's clusterNetwork, which may be missing.
func CheckNetwork(network *yamltree.Node) []finding.Finding {
	if network.Is(yamltree.Null) {
		return nil
	}
	return Validator{}.refusals(clusterNetwork, network, "clusterNetwork", false)
}
