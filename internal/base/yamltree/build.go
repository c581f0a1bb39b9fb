package yamltree

import (
	"maps"
	"math"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"
)

// builder turns the library's nodes into ours.
type builder struct {
	*Parser
	locate Locator
}

func (b builder) build(node *yaml.Node, depth int) (*Node, error) {
	built := &Node{Origin: b.locate(node.Line)}
	b.values++
	if depth > MaxDepth {
		return nil, tooDeep(built.Origin)
	}
	if b.values > MaxValues || b.text > MaxText {
		return nil, errorAt(built.Origin,
			"the input is too large once its aliases are expanded: the limit is %d values", MaxValues)
	}
	switch node.Kind {
	case yaml.AliasNode:
		return b.build(node.Alias, depth+1)
	case yaml.MappingNode:
		return built, b.fillMapping(built, node, depth)
	case yaml.SequenceNode:
		built.Shape = List
		for _, child := range node.Content {
			item, err := b.build(child, depth+1)
			if err != nil {
				return nil, err
			}
			built.Items = append(built.Items, item)
		}
	default:
		b.fillScalar(built, node)
	}
	return built, nil
}

func (b builder) fillMapping(built *Node, node *yaml.Node, depth int) error {
	built.Shape = Mapping
	built.Fields = make(map[string]*Node, len(node.Content)/2)
	isInherited := map[*Node]bool{}
	for i := 0; i < len(node.Content); i += 2 {
		key := node.Content[i]
		field, err := b.build(node.Content[i+1], depth+1)
		if err != nil {
			return err
		}
		if key.Tag == "!!merge" {
			// Kubernetes lets "<<" replace the keys above it. In a list of mappings, the first one wins.
			for _, merged := range slices.Backward(append(field.Items, field)) {
				maps.Copy(built.Fields, merged.Fields)
				for _, inherited := range merged.Fields {
					isInherited[inherited] = true
				}
			}
			continue
		}
		name := b.textOf(key)
		field.Origin = b.locate(key.Line)
		if earlier := built.Fields[name]; !isInherited[earlier] {
			field.Replaces = earlier
		}
		built.Fields[name] = field
	}
	return nil
}

// oldBooleans are the words that Kubernetes reads as booleans, because it follows YAML 1.1.
var oldBooleans = map[string]bool{
	"y": true, "Y": true, "yes": true, "Yes": true, "YES": true, "on": true, "On": true, "ON": true,
	"n": false, "N": false, "no": false, "No": false, "NO": false, "off": false, "Off": false, "OFF": false,
}

func (b builder) fillScalar(built *Node, node *yaml.Node) {
	tag := node.ShortTag()
	if tag == "!!null" {
		return
	}
	built.Shape = Scalar
	built.Text = b.textOf(node)
	built.Literal = node.Style&yaml.LiteralStyle != 0
	built.Unquoted = node.Style == 0
	built.TextLine = built.Origin.Line
	if node.Style&(yaml.LiteralStyle|yaml.FoldedStyle) != 0 {
		built.TextLine = b.locate(node.Line + 1).Line
	}
	// A scalar that does not fit its tag stays a string.
	switch tag {
	case "!!bool", "!!int":
		_ = node.Decode(&built.Typed)
	case "!!float":
		var number float64
		if node.Decode(&number) == nil && !math.IsNaN(number) && !math.IsInf(number, 0) {
			built.Typed = number
		}
	case "!!binary":
		_ = node.Decode(&built.Text)
	}
	if truth, isBoolean := oldBooleans[node.Value]; isBoolean && node.Style == 0 {
		built.Typed = truth
	}
}

var (
	unquoteDouble = strings.NewReplacer(`\"`, `"`, `\\`, `\`).Replace
	unquoteSingle = strings.NewReplacer(`''`, `'`).Replace
)

func (b builder) textOf(node *yaml.Node) string {
	text := node.Value
	switch {
	case b.Restore == nil:
	case node.Style&yaml.DoubleQuotedStyle != 0:
		text = b.Restore(text, unquoteDouble)
	case node.Style&yaml.SingleQuotedStyle != 0:
		text = b.Restore(text, unquoteSingle)
	default:
		text = b.Restore(text, strings.Clone)
	}
	b.text += len(text)
	return text
}
