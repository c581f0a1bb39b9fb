// Package schema tells what the management cluster refuses: Kubeadm objects by their CRDs and webhooks, and the
// variables of a ClusterClass by their own schemas. No finding quotes a value.
package schema

import (
	"encoding/json"
	"math/big"
	"regexp"
	"strconv"

	"github.com/santhosh-tekuri/jsonschema/v6"
	"github.com/santhosh-tekuri/jsonschema/v6/kind"

	"github.com/kubeletsvc/packer-plugin-kubelet/internal/base/yamltree"
)

// Schema is an OpenAPI schema as Kubernetes applies it.
type Schema struct{ root *jsonschema.Schema }

// New reads the schema of a variable. A keyword that has the wrong type, such as a placeholder, does not apply.
func New(written *yamltree.Node) Schema {
	var root definition
	encoded, _ := json.Marshal(written.Plain())
	_ = json.Unmarshal(encoded, &root)
	return Schema{root.compile(nil)}
}

// definition has the keywords that are applied. Formats and CEL rules are not.
type definition struct {
	Ref                                string `json:"$ref"`
	Type, Pattern                      string
	Enum                               []any
	Required                           []string
	Properties                         map[string]*definition
	Items, AdditionalProperties        *definition
	OneOf                              []*definition
	MinLength, MaxLength               limit
	MinItems, MaxItems                 limit
	MinProperties, MaxProperties       limit
	Minimum, Maximum                   limit
	ExclusiveMinimum, ExclusiveMaximum bool
	UniqueItems                        bool
	ListKeys                           uniqueKeys `json:"x-kubernetes-list-map-keys"`
	IsIntOrString                      bool       `json:"x-kubernetes-int-or-string"`
	KeepsUnknownFields                 bool       `json:"x-kubernetes-preserve-unknown-fields"`
}

// compile builds the library's form directly. The library's own compiler would first check the schema, which takes
// longer than all else that we do, and would follow a $ref to a file.
func (d *definition) compile(shared *jsonschema.Schema) *jsonschema.Schema {
	switch {
	case d == nil:
		return &jsonschema.Schema{}
	case d.Ref != "" && shared != nil:
		return shared
	}
	s := &jsonschema.Schema{
		Types: new(jsonschema.Types), Required: d.Required, UniqueItems: d.UniqueItems,
		MinLength: d.MinLength.count, MaxLength: d.MaxLength.count,
		MinItems: d.MinItems.count, MaxItems: d.MaxItems.count,
		MinProperties: d.MinProperties.count, MaxProperties: d.MaxProperties.count,
		Minimum: d.Minimum.number(), Maximum: d.Maximum.number(),
	}
	s.Types.Add(d.Type)
	if d.IsIntOrString {
		s.Types.Add("integer")
		s.Types.Add("string")
	}
	if d.ExclusiveMinimum {
		s.ExclusiveMinimum = s.Minimum
	}
	if d.ExclusiveMaximum {
		s.ExclusiveMaximum = s.Maximum
	}
	if pattern, err := regexp.Compile(d.Pattern); d.Pattern != "" && err == nil {
		s.Pattern = pattern
	}
	for _, value := range d.Enum {
		s.AnyOf = append(s.AnyOf, &jsonschema.Schema{Const: &value})
	}
	if d.ListKeys != nil {
		s.Extensions = []jsonschema.SchemaExt{d.ListKeys}
	}
	d.compileParts(s, shared)
	return s
}

func (d *definition) compileParts(s, shared *jsonschema.Schema) {
	for _, choice := range d.OneOf {
		s.OneOf = append(s.OneOf, choice.compile(shared))
	}
	if d.Items != nil {
		s.Items = d.Items.compile(shared)
	}
	s.Properties = make(map[string]*jsonschema.Schema, len(d.Properties))
	for name, property := range d.Properties {
		s.Properties[name] = property.compile(shared)
	}
	if d.AdditionalProperties != nil {
		s.AdditionalProperties = d.AdditionalProperties.compile(shared)
	} else if d.Type == "object" && !d.KeepsUnknownFields {
		s.AdditionalProperties = false
	}
}

// limit stays unset if it is not a whole number. A plain pointer would then be left pointing at 0.
type limit struct{ count *int }

func (l *limit) UnmarshalJSON(written []byte) error {
	if count, err := strconv.Atoi(string(written)); err == nil {
		l.count = &count
	}
	return nil
}

func (l limit) number() *big.Rat {
	if l.count == nil {
		return nil
	}
	return big.NewRat(int64(*l.count), 1)
}

// uniqueKeys are the fields in which no two items of a list may agree.
type uniqueKeys []string

func (keys uniqueKeys) Validate(context *jsonschema.ValidatorContext, value any) {
	items, _ := value.([]any)
	seen := map[string]int{}
	for i, item := range items {
		fields, _ := item.(map[string]any)
		identity := ""
		for _, key := range keys {
			text, _ := fields[key].(string)
			identity += text + "\x00"
		}
		if earlier, isSeen := seen[identity]; isSeen {
			context.AddError(&kind.UniqueItems{Duplicates: [2]int{earlier, i}})
		}
		seen[identity] = i
	}
}
