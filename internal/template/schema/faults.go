package schema

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/santhosh-tekuri/jsonschema/v6"
	"github.com/santhosh-tekuri/jsonschema/v6/kind"

	"github.com/kubeletsvc/packer-plugin-kubelet/internal/base/text"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/base/yamltree"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/template/placeholder"
)

// Fault is a value that does not fit its schema.
type Fault struct {
	Value *yamltree.Node
	// Name is what a message calls the value, and Requirement completes "It must".
	Name, Requirement, Fix string
	// Field is set instead of Requirement if the schema lacks that field of the value. Meant is a near miss, or "".
	Field, Meant string
	// Home names the mapping one level up or down that has the field, or is "".
	Home string
}

// Validator holds values against schemas. A placeholder fits any type.
type Validator struct {
	// isPartial means that lines with placeholders were left out, so nothing can be said to be missing.
	isPartial bool
	// dropsEmptyValues means that a webhook removes empty strings and lists before the schema is applied.
	dropsEmptyValues bool
}

// Nobody reads more of one object's faults, and each pool of a class would repeat them.
const mostFaults = 100

// Faults returns the faults of a value, which messages call by the name, in the order of their lines.
func (v Validator) Faults(s *Schema, value *yamltree.Node, name string) []Fault {
	failure, hasFailed := errors.AsType[*jsonschema.ValidationError](s.compiled().Validate(withoutNulls(value.Plain())))
	if !hasFailed {
		return nil
	}
	faults := v.explain(failure, place{s, value, name})
	slices.SortFunc(faults, func(a, b Fault) int {
		return cmp.Or(cmp.Compare(a.Value.Origin.Line, b.Value.Origin.Line),
			cmp.Compare(a.Name+a.Field+a.Requirement, b.Name+b.Field+b.Requirement))
	})
	return faults[:min(len(faults), mostFaults)]
}

// withoutNulls removes the fields that have no value, as the API server does first.
func withoutNulls(value any) any {
	switch value := value.(type) {
	case map[string]any:
		maps.DeleteFunc(value, func(_ string, field any) bool { return withoutNulls(field) == nil })
	case []any:
		for _, item := range value {
			withoutNulls(item)
		}
	}
	return value
}

// place is a part of the value, with its schema and what a message calls it.
type place struct {
	schema *Schema
	value  *yamltree.Node
	name   string
}

const anItemOf = "an item of "

func (p place) follow(path []string) place {
	for _, step := range path {
		part := p.value.Find(yamltree.Pointer{step})
		if p.value.Is(yamltree.List) {
			p = place{p.schema.Items, part, anItemOf + p.name}
		} else {
			p = place{cmp.Or(p.schema.Properties[step], p.schema.AdditionalProperties), part, step}
		}
	}
	return p
}

// homeOf finds where a field belongs that is written at the path with one step of indentation too few or too many.
func (p place) homeOf(field string, path []string) string {
	children := p.follow(path).schema.Properties
	for _, name := range slices.Sorted(maps.Keys(children)) {
		if children[name] != nil && children[name].Properties[field] != nil {
			return name
		}
	}
	if parent := p.follow(path[:max(0, len(path)-1)]); parent.schema.Properties[field] != nil {
		return parent.name
	}
	return ""
}

func (v Validator) explain(failure *jsonschema.ValidationError, root place) (faults []Fault) {
	p := root.follow(failure.InstanceLocation)
	switch fault := failure.ErrorKind.(type) {
	case *kind.Schema, *kind.Group:
		for _, cause := range failure.Causes {
			faults = append(faults, v.explain(cause, root)...)
		}
	case *kind.AdditionalProperties:
		unknown := slices.DeleteFunc(slices.Sorted(slices.Values(fault.Properties)), placeholder.In)
		for _, field := range unknown[:min(len(unknown), mostFaults)] {
			meant := text.Closest(field, slices.Sorted(maps.Keys(p.schema.Properties)))
			home := root.homeOf(field, failure.InstanceLocation)
			faults = append(faults, Fault{Value: p.value.Get(field), Name: p.name, Field: field, Meant: meant, Home: home})
		}
	case *kind.UniqueItems:
		earlier, later := p.value.Items[fault.Duplicates[0]], p.value.Items[fault.Duplicates[1]]
		if !placeholder.Is(later) {
			requirement := "not repeat the one at " + earlier.Origin.String()
			faults = []Fault{{Value: later, Name: anItemOf + p.name, Requirement: requirement, Fix: "Keep one of them."}}
		}
	default:
		if !v.mayFit(p.value, fault) {
			faults = []Fault{{Value: p.value, Name: p.name, Requirement: p.requirement(fault), Fix: p.fix(fault)}}
		}
	}
	return faults
}

// mayFit reports whether the fault may be gone by the time that the cluster applies the schema.
func (v Validator) mayFit(value *yamltree.Node, fault jsonschema.ErrorKind) bool {
	switch fault := fault.(type) {
	case *kind.MaxLength:
		return utf8.RuneCountInString(placeholder.FillVariables(value.Text, "")) <= fault.Want
	case *kind.MinLength:
		return placeholder.Is(value) || v.dropsEmptyValues && fault.Got == 0
	case *kind.MinItems:
		return v.isPartial || v.dropsEmptyValues && fault.Got == 0
	case *kind.Required, *kind.MinProperties:
		return v.isPartial || slices.ContainsFunc(value.Keys(), placeholder.In)
	case *kind.OneOf:
		return v.isPartial || value.Holds(placeholder.Is)
	}
	return placeholder.Is(value)
}

var typeNames = map[string]string{
	"object": "a mapping", "array": "a list", "string": "a string",
	"integer": "a whole number", "number": "a number", "boolean": "true or false",
}

func (p place) requirement(fault jsonschema.ErrorKind) string {
	s := p.schema
	switch fault := fault.(type) {
	case *kind.Type, *kind.Format:
		return "be " + cmp.Or(formats[s.Format].name, typeNames[s.Type], "a whole number or a string")
	case *kind.Required:
		return "have " + strings.Join(fault.Missing, " and ")
	case *kind.AnyOf:
		var choices []string
		for _, choice := range s.Enum {
			choices = append(choices, fmt.Sprint(choice))
		}
		return "be one of " + strings.Join(choices, ", ")
	case *kind.Pattern:
		return "match " + s.Pattern
	case *kind.MinLength:
		return atLeast(fault.Want, "characters")
	case *kind.MinItems:
		return atLeast(fault.Want, "items")
	case *kind.MinProperties:
		return atLeast(fault.Want, "fields")
	case *kind.MaxLength:
		return fmt.Sprintf("have at most %d characters, and has %d", fault.Want, fault.Got)
	case *kind.MaxItems:
		return fmt.Sprintf("have at most %d items, and has %d", fault.Want, fault.Got)
	case *kind.MaxProperties:
		return fmt.Sprintf("have at most %d fields, and has %d", fault.Want, fault.Got)
	case *kind.Minimum:
		return "be at least " + asJSON(s.Minimum)
	case *kind.ExclusiveMinimum:
		return "be more than " + asJSON(s.Minimum)
	case *kind.Maximum:
		return "be at most " + asJSON(s.Maximum)
	case *kind.ExclusiveMaximum:
		return "be less than " + asJSON(s.Maximum)
	}
	return "satisfy " + strings.Join(fault.KeywordPath(), " ") + " in its schema"
}

func atLeast(count int, things string) string {
	if count == 1 {
		return "not be empty"
	}
	return fmt.Sprintf("have at least %d %s", count, things)
}

func (p place) fix(fault jsonschema.ErrorKind) string {
	switch fault.(type) {
	case *kind.MinItems, *kind.MinProperties, *kind.MinLength:
		return "Fill it in, or leave it out."
	case *kind.Type:
		isArguments := strings.HasSuffix(p.name, "xtraArgs")
		switch {
		case p.schema.Type == "string" && p.schema.Format == "" && p.value.Typed != nil:
			return "Put the value in quotes."
		case p.schema.Type == "string" && strings.HasPrefix(p.name, anItemOf) && p.value.Is(yamltree.Mapping):
			return "Put the whole item in quotes, since a colon and a space make it a mapping."
		case isArguments && p.schema.Type == "array":
			return "In this apiVersion, write each argument as an item {name: NAME, value: VALUE}."
		case isArguments && p.schema.Type == "object":
			return "In this apiVersion, write each argument as a field NAME: VALUE."
		}
	}
	return "Correct the template."
}

// asJSON gives equal values the same text, whichever of Go's types their numbers have.
func asJSON(value any) string {
	encoded, _ := json.Marshal(value)
	return string(encoded)
}
