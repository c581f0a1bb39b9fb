// Package schema tells what the management cluster refuses: Kubeadm objects by their CRDs and webhooks, and the
// variables of a ClusterClass by their own schemas. No finding quotes a value.
package schema

import (
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/kubeletsvc/packer-plugin-kubelet/internal/base/lazy"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/base/text"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/base/yamltree"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/template/placeholder"
)

// Schema is an OpenAPI schema as Kubernetes applies it.
type Schema struct {
	Ref                         string `json:"$ref"`
	Type, Format, Pattern       string
	Enum                        []any
	Required                    []string
	Properties                  map[string]*Schema
	Items, AdditionalProperties *Schema
	OneOf                       []*Schema
	// A limit applies only if it is a float64. It may also be missing, or a placeholder.
	MinLength, MaxLength, MinItems, MaxItems, MinProperties, MaxProperties, Minimum, Maximum any

	ExclusiveMinimum, ExclusiveMaximum, UniqueItems bool
	// ListKeys are the fields in which no two items may agree.
	ListKeys           []string `json:"x-kubernetes-list-map-keys"`
	IsIntOrString      bool     `json:"x-kubernetes-int-or-string"`
	KeepsUnknownFields bool     `json:"x-kubernetes-preserve-unknown-fields"`
}

// Fault is a value that does not fit its schema.
type Fault struct {
	Value *yamltree.Node
	// Name is what a message calls the value, and Requirement completes "It must".
	Name, Requirement, Fix string
	// Field is set instead of Requirement if the schema lacks that field of the value. Meant is a near miss, or "".
	Field, Meant string
}

// Validator holds values against schemas. A placeholder fits any type.
type Validator struct {
	Faults []Fault
	// isPartial means that lines with placeholders were left out, so nothing can be said to be missing.
	isPartial bool
	// dropsEmptyValues means that a webhook removes empty strings and lists before the schema is applied.
	dropsEmptyValues bool
}

// Nobody reads more of one object's faults, and each pool of a class would repeat them.
const mostFaults = 100

func (v *Validator) require(isMet bool, value *yamltree.Node, name, requirement, fix string) {
	if !isMet && len(v.Faults) < mostFaults {
		v.Faults = append(v.Faults, Fault{Value: value, Name: name, Requirement: requirement, Fix: fix})
	}
}

// Validate adds the faults of a value, which messages call by the name.
func (v *Validator) Validate(s *Schema, value *yamltree.Node, name string) {
	switch {
	case s == nil:
	case placeholder.Is(value):
		shortest := placeholder.FillVariables(value.Text, "")
		v.size(value, name, utf8.RuneCountInString(shortest), "characters", nil, s.MaxLength)
	case !s.allowsType(value):
		wanted := cmp.Or(formats[s.Format].name, typeNames[s.Type], "a whole number or a string")
		v.require(false, value, name, "be "+wanted, s.fixOfType(value, name))
	case value.Is(yamltree.Mapping):
		v.mapping(s, value, name)
	case value.Is(yamltree.List):
		v.list(s, value, name)
	default:
		v.scalar(s, value, name)
	}
}

var typeNames = map[string]string{
	"object": "a mapping", "array": "a list", "string": "a string",
	"integer": "a whole number", "number": "a number", "boolean": "true or false",
}

func (s *Schema) allowsType(value *yamltree.Node) bool {
	isString := value.Is(yamltree.Scalar) && value.Typed == nil
	_, isBoolean := value.Typed.(bool)
	number, isNumber := numberIn(value)
	isInteger := isNumber && number == math.Trunc(number)
	switch s.Type {
	case "object":
		return value.Is(yamltree.Mapping)
	case "array":
		return value.Is(yamltree.List)
	case "string":
		return isString
	case "boolean":
		return isBoolean
	case "number":
		return isNumber
	case "integer":
		return isInteger
	}
	return !s.IsIntOrString || isInteger || isString
}

func numberIn(value *yamltree.Node) (number float64, isNumber bool) {
	if value.Typed == nil {
		return 0, false
	}
	number, err := strconv.ParseFloat(fmt.Sprint(value.Typed), 64)
	return number, err == nil
}

func (s *Schema) fixOfType(value *yamltree.Node, name string) string {
	switch {
	case s.Type == "string" && s.Format == "" && value.Typed != nil:
		return "Put the value in quotes."
	case strings.HasSuffix(name, "xtraArgs") && s.Type == "array":
		return "In this apiVersion, write each argument as an item {name: NAME, value: VALUE}."
	case strings.HasSuffix(name, "xtraArgs") && s.Type == "object":
		return "In this apiVersion, write each argument as a field NAME: VALUE."
	}
	return ""
}

func (v *Validator) size(value *yamltree.Node, name string, size int, things string, least, most any) {
	if limit, isSet := most.(float64); isSet && size > int(limit) {
		v.require(false, value, name, fmt.Sprintf("have at most %.0f %s, and has %d", limit, things, size), "")
	}
	isDropped := v.dropsEmptyValues && size == 0 && !value.Is(yamltree.Mapping)
	mayGrow := v.isPartial && !value.Is(yamltree.Scalar)
	if limit, isSet := least.(float64); isSet && size < int(limit) && !isDropped && !mayGrow {
		requirement := "not be empty"
		if limit > 1 {
			requirement = fmt.Sprintf("have at least %.0f %s", limit, things)
		}
		v.require(false, value, name, requirement, "Fill it in, or leave it out.")
	}
}

func (v *Validator) mapping(s *Schema, value *yamltree.Node, name string) {
	size := 0
	for _, key := range value.Keys() {
		field, wanted := value.Get(key), cmp.Or(s.Properties[key], s.AdditionalProperties)
		// The API server first removes the fields that have no value.
		if field.Is(yamltree.Null) {
			continue
		}
		size++
		v.Validate(wanted, field, key)
		isUnknown := wanted == nil && s.Type == "object" && !s.KeepsUnknownFields && !placeholder.In(key)
		if isUnknown && len(v.Faults) < mostFaults {
			meant := text.Closest(key, slices.Sorted(maps.Keys(s.Properties)))
			v.Faults = append(v.Faults, Fault{Value: field, Name: name, Field: key, Meant: meant})
		}
	}
	v.size(value, name, size, "fields", s.MinProperties, s.MaxProperties)
	if v.isPartial || slices.ContainsFunc(value.Keys(), placeholder.In) {
		return
	}
	missing := slices.DeleteFunc(slices.Clone(s.Required), func(key string) bool {
		return !value.Get(key).Is(yamltree.Null)
	})
	v.require(len(missing) == 0, value, name, "have "+strings.Join(missing, " and "), "")
	if s.OneOf != nil && !value.Holds(placeholder.Is) {
		fitting := slices.DeleteFunc(slices.Clone(s.OneOf), func(choice *Schema) bool {
			var trial Validator
			trial.Validate(choice, value, name)
			return trial.Faults != nil
		})
		v.require(len(fitting) == 1, value, name, "satisfy oneOf in its schema", "")
	}
}

const anItemOf = "an item of "

func (v *Validator) list(s *Schema, value *yamltree.Node, name string) {
	v.size(value, name, len(value.Items), "items", s.MinItems, s.MaxItems)
	seen := map[string]*yamltree.Node{}
	for _, item := range value.Items {
		v.Validate(s.Items, item, anItemOf+name)
		identity := ""
		if s.UniqueItems {
			identity = asJSON(item.Plain())
		}
		for _, key := range s.ListKeys {
			identity += asJSON(item.Get(key).Plain())
		}
		if earlier := seen[identity]; earlier != nil && identity != "" && !placeholder.Is(item) {
			v.require(false, item, anItemOf+name, "not repeat the one at "+earlier.Origin.String(), "Keep one of them.")
		}
		seen[identity] = item
	}
}

// asJSON gives equal values the same text, whichever of Go's types their numbers have.
func asJSON(value any) string {
	encoded, _ := json.Marshal(value)
	return string(encoded)
}

// compiled returns nil for a pattern that is not valid.
var compiled = lazy.Memo(func(pattern string) *regexp.Regexp {
	expression, _ := regexp.Compile(pattern)
	return expression
})

func (v *Validator) scalar(s *Schema, value *yamltree.Node, name string) {
	require := func(isMet bool, format string, args ...any) {
		v.require(isMet, value, name, fmt.Sprintf(format, args...), "")
	}
	isValue := func(choice any) bool { return asJSON(choice) == asJSON(value.Plain()) }
	if s.Enum != nil && !slices.ContainsFunc(s.Enum, isValue) {
		var choices []string
		for _, choice := range s.Enum {
			choices = append(choices, fmt.Sprint(choice))
		}
		require(false, "be one of %s", strings.Join(choices, ", "))
	}
	number, isNumber := numberIn(value)
	if limit, isSet := s.Minimum.(float64); isSet && isNumber {
		require(number >= limit, "be at least %s", asJSON(limit))
		require(number != limit || !s.ExclusiveMinimum, "be more than %s", asJSON(limit))
	}
	if limit, isSet := s.Maximum.(float64); isSet && isNumber {
		require(number <= limit, "be at most %s", asJSON(limit))
		require(number != limit || !s.ExclusiveMaximum, "be less than %s", asJSON(limit))
	}
	if value.Typed != nil || value.Is(yamltree.Null) {
		return
	}
	v.size(value, name, utf8.RuneCountInString(value.Text), "characters", s.MinLength, s.MaxLength)
	if s.Pattern != "" && compiled(s.Pattern) != nil {
		require(compiled(s.Pattern).MatchString(value.Text), "match %s", s.Pattern)
	}
	if format, isKnown := formats[s.Format]; isKnown {
		require(format.holds(value.Text), "be %s", format.name)
	}
}
