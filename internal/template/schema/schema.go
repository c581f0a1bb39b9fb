// Package schema tells what the management cluster refuses: Kubeadm objects by their CRDs and webhooks, and the
// variables of a ClusterClass by their own schemas. No finding quotes a value.
package schema

import (
	"errors"
	"math/big"
	"regexp"
	"strconv"
	"sync"

	"github.com/santhosh-tekuri/jsonschema/v6"
	"github.com/santhosh-tekuri/jsonschema/v6/kind"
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

	ListKeys           uniqueKeys `json:"x-kubernetes-list-map-keys"`
	IsIntOrString      bool       `json:"x-kubernetes-int-or-string"`
	KeepsUnknownFields bool       `json:"x-kubernetes-preserve-unknown-fields"`

	once    sync.Once
	library *jsonschema.Schema
}

// compiled builds the library's form directly. The library's own compiler would first check the schema, which takes
// longer than all else that we do, and would follow a $ref to a file.
func (s *Schema) compiled() *jsonschema.Schema {
	if s == nil {
		return &jsonschema.Schema{}
	}
	s.once.Do(func() {
		s.library = s.ownKeywords()
		s.addParts(s.library)
	})
	return s.library
}

func (s *Schema) ownKeywords() *jsonschema.Schema {
	c := &jsonschema.Schema{
		Types: new(jsonschema.Types), Required: s.Required, UniqueItems: s.UniqueItems,
		MinLength: count(s.MinLength), MaxLength: count(s.MaxLength),
		MinItems: count(s.MinItems), MaxItems: count(s.MaxItems),
		MinProperties: count(s.MinProperties), MaxProperties: count(s.MaxProperties),
		Minimum: number(s.Minimum), Maximum: number(s.Maximum),
	}
	c.Types.Add(s.Type)
	if s.IsIntOrString {
		c.Types.Add("integer")
		c.Types.Add("string")
	}
	if s.ExclusiveMinimum {
		c.Minimum, c.ExclusiveMinimum = nil, c.Minimum
	}
	if s.ExclusiveMaximum {
		c.Maximum, c.ExclusiveMaximum = nil, c.Maximum
	}
	if pattern, err := regexp.Compile(s.Pattern); s.Pattern != "" && err == nil {
		c.Pattern = pattern
	}
	if format, isKnown := formats[s.Format]; isKnown {
		c.Format = &jsonschema.Format{Name: s.Format, Validate: func(value any) error {
			if text, isText := value.(string); isText && !format.holds(text) {
				return errors.New(format.name)
			}
			return nil
		}}
	}
	// Only the compiler can make the library's own form of enum.
	for _, value := range s.Enum {
		c.AnyOf = append(c.AnyOf, &jsonschema.Schema{Const: &value})
	}
	if s.ListKeys != nil {
		c.Extensions = []jsonschema.SchemaExt{s.ListKeys}
	}
	return c
}

func (s *Schema) addParts(c *jsonschema.Schema) {
	for _, choice := range s.OneOf {
		c.OneOf = append(c.OneOf, choice.compiled())
	}
	if s.Items != nil {
		c.Items = s.Items.compiled()
	}
	c.Properties = map[string]*jsonschema.Schema{}
	for name, property := range s.Properties {
		c.Properties[name] = property.compiled()
	}
	if s.AdditionalProperties != nil {
		c.AdditionalProperties = s.AdditionalProperties.compiled()
	} else if s.Type == "object" && !s.KeepsUnknownFields {
		c.AdditionalProperties = false
	}
}

func count(limit any) *int {
	if value, isSet := limit.(float64); isSet {
		return new(int(value))
	}
	return nil
}

func number(limit any) *big.Rat {
	if value, isSet := limit.(float64); isSet {
		// The library reads a value by its decimal digits, and 0.1 has no exact binary form.
		exact, _ := new(big.Rat).SetString(strconv.FormatFloat(value, 'g', -1, 64))
		return exact
	}
	return nil
}

// uniqueKeys are the fields in which no two items of a list may agree.
type uniqueKeys []string

func (keys uniqueKeys) Validate(context *jsonschema.ValidatorContext, value any) {
	items, _ := value.([]any)
	seen := map[string]int{}
	for i, item := range items {
		fields, isMapping := item.(map[string]any)
		identity := ""
		for _, key := range keys {
			identity += asJSON(fields[key])
		}
		if earlier, isSeen := seen[identity]; isSeen && isMapping {
			context.AddError(&kind.UniqueItems{Duplicates: [2]int{earlier, i}})
		}
		seen[identity] = i
	}
}
