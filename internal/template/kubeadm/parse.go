package kubeadm

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"math"
	"strconv"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/kubeletsvc/packer-plugin-kubelet/internal/base/lazy"
)

// MaxSize is the limit in bytes on all sources together.
const MaxSize = 16 << 20

// These limits are far above real use too. Values and text are counted after aliases and compression are undone.
const (
	maxDepth     = 100
	maxDocuments = 50_000
	maxValues    = 1_000_000
	maxText      = 4 * MaxSize
)

// document is one YAML or JSON document.
type document struct {
	*value
	// gaps lists the lines that hold only a placeholder, and had to be left out to make the YAML valid.
	gaps []Origin
}

// parser reads documents, and applies the limits to all of them together.
type parser struct {
	documents, separators, values, text int
}

// locator tells where a line of a text was written.
type locator func(line int) Origin

func (p *parser) parse(text string, locate locator) ([]document, error) {
	// The YAML library builds a whole document before we can count its values, so refuse a huge one beforehand.
	for _, separator := range []string{"\n", "\r", ",", "- ", "? ", "[", "{"} {
		p.separators += strings.Count(text, separator)
	}
	if p.separators > maxValues {
		return nil, fmt.Errorf("%s is too large: the limit is %d lines and values", locate(0), maxValues)
	}
	var all []document
	linesBefore := 0
	for _, part := range splitDocuments(text) {
		p.documents++
		if p.documents > maxDocuments {
			return nil, fmt.Errorf("%s is too large: the limit is %d documents", locate(0), maxDocuments)
		}
		offset := linesBefore
		found, err := p.parsePart(part, func(line int) Origin { return locate(offset + line) })
		if err != nil {
			return nil, err
		}
		all = append(all, found...)
		linesBefore += strings.Count(part, "\n")
	}
	return all, nil
}

// splitDocuments cuts a text before each "---" line, except one that ends a document's directives.
func splitDocuments(text string) []string {
	var parts []string
	var start, end int
	afterDirective := false
	for line := range strings.Lines(text) {
		rest, isMarker := strings.CutPrefix(line, "---")
		isMarker = isMarker && (rest == "" || strings.ContainsAny(rest[:1], " \t\r\n"))
		if isMarker && end > start && !afterDirective {
			parts = append(parts, text[start:end])
			start = end
		}
		afterDirective = strings.HasPrefix(line, "%")
		end += len(line)
	}
	return append(parts, text[start:])
}

var (
	lonePlaceholders = lazy.Regexp(`^[ \t]*(?:` + standInPattern + `[ \t]*)+$`)
	errorLine        = lazy.Regexp(`^yaml: line (\d+):`)
)

func (p *parser) parsePart(part string, locate locator) ([]document, error) {
	b := builder{parser: p, locate: locate}
	// Valid JSON has placeholders only inside strings, where they do no harm.
	if !json.Valid([]byte(part)) {
		part = b.hidden.hide(part)
	}
	nodes, err := decodeYAML(part)
	var gaps []Origin
	if err != nil {
		// A placeholder on a line of its own may stand for any number of fields or items.
		lines := strings.Split(part, "\n")
		for i, line := range lines {
			if lonePlaceholders().MatchString(line) {
				lines[i] = ""
				gaps = append(gaps, locate(i+1))
			}
		}
		if len(gaps) > 0 {
			nodes, err = decodeYAML(strings.Join(lines, "\n"))
		}
	}
	if err != nil {
		return nil, syntaxError(err, part, locate)
	}
	var documents []document
	for _, node := range nodes {
		built, err := b.build(node, 0)
		if err != nil {
			return nil, err
		}
		documents = append(documents, document{built, gaps})
	}
	return documents, nil
}

func decodeYAML(text string) ([]*yaml.Node, error) {
	decoder := yaml.NewDecoder(strings.NewReader(text))
	var nodes []*yaml.Node
	for {
		var node yaml.Node
		err := decoder.Decode(&node)
		if errors.Is(err, io.EOF) {
			return nodes, nil
		}
		if err != nil {
			return nil, err
		}
		nodes = append(nodes, node.Content...)
	}
}

// syntaxError keeps only the line of the library's error, because its text can quote the input, which holds secrets.
func syntaxError(err error, part string, locate locator) error {
	line := 1
	if match := errorLine().FindStringSubmatch(err.Error()); match != nil {
		line, _ = strconv.Atoi(match[1])
	}
	if strings.Contains(err.Error(), "exceeded max depth") {
		return tooDeep(locate(line))
	}
	if at := lineWithOddSpace(part); at > 0 {
		return oddSpaceError(locate(at))
	}
	if at := lineWithTab(part, line, err); at > 0 {
		return fmt.Errorf("%s: this is not valid YAML, because the line is indented with a tab; use spaces", locate(at))
	}
	return fmt.Errorf("%s: this is not valid YAML or JSON; check the indentation, quotes and brackets from here on",
		locate(line))
}

func tooDeep(origin Origin) error {
	return fmt.Errorf("%s: this is nested too deeply: the limit is %d levels", origin, maxDepth)
}

// builder turns the library's nodes into values.
type builder struct {
	*parser
	locate locator
	hidden standIns
}

func (b *builder) build(node *yaml.Node, depth int) (*value, error) {
	built := &value{origin: b.locate(node.Line)}
	b.values++
	if depth > maxDepth {
		return nil, tooDeep(built.origin)
	}
	if b.values > maxValues || b.text > maxText {
		return nil, fmt.Errorf("%s: the input is too large once its aliases are expanded: the limit is %d values",
			built.origin, maxValues)
	}
	switch node.Kind {
	case yaml.AliasNode:
		return b.build(node.Alias, depth+1)
	case yaml.MappingNode:
		return built, b.fillMapping(built, node, depth)
	case yaml.SequenceNode:
		built.shape = list
		for _, child := range node.Content {
			item, err := b.build(child, depth+1)
			if err != nil {
				return nil, err
			}
			built.items = append(built.items, item)
		}
	default:
		b.fillScalar(built, node)
	}
	return built, nil
}

func (b *builder) fillMapping(built *value, node *yaml.Node, depth int) error {
	built.shape = mapping
	built.fields = make(map[string]*value, len(node.Content)/2)
	for i := 0; i < len(node.Content); i += 2 {
		key := node.Content[i]
		field, err := b.build(node.Content[i+1], depth+1)
		if err != nil {
			return err
		}
		if key.ShortTag() != "!!merge" {
			field.origin = b.locate(key.Line)
			built.fields[b.textOf(key)] = field
			continue
		}
		for _, merged := range append(field.items, field) {
			for name, inherited := range merged.fields {
				if built.fields[name] == nil {
					built.fields[name] = inherited
				}
			}
		}
	}
	return nil
}

// oldBooleans are the words that Kubernetes reads as booleans, because it follows YAML 1.1.
var oldBooleans = map[string]bool{
	"y": true, "Y": true, "yes": true, "Yes": true, "YES": true, "on": true, "On": true, "ON": true,
	"n": false, "N": false, "no": false, "No": false, "NO": false, "off": false, "Off": false, "OFF": false,
}

func (b *builder) fillScalar(built *value, node *yaml.Node) {
	tag := node.ShortTag()
	if tag == "!!null" {
		return
	}
	built.shape = scalar
	built.text = b.textOf(node)
	built.literal = node.Style&yaml.LiteralStyle != 0
	built.textLine = node.Line
	if node.Style&(yaml.LiteralStyle|yaml.FoldedStyle) != 0 {
		built.textLine++
	}
	built.textLine = b.locate(built.textLine).Line
	// A scalar that does not fit its tag stays a string.
	switch tag {
	case "!!bool", "!!int":
		_ = node.Decode(&built.typed)
	case "!!float":
		var number float64
		if node.Decode(&number) == nil && !math.IsNaN(number) && !math.IsInf(number, 0) {
			built.typed = number
		}
	case "!!binary":
		_ = node.Decode(&built.text)
	}
	if truth, isBoolean := oldBooleans[node.Value]; isBoolean && node.Style == 0 {
		built.typed = truth
	}
}

var (
	unquoteDouble = strings.NewReplacer(`\"`, `"`, `\\`, `\`).Replace
	unquoteSingle = strings.NewReplacer(`''`, `'`).Replace
)

func (b *builder) textOf(node *yaml.Node) string {
	unquote := unchanged
	if node.Style&yaml.DoubleQuotedStyle != 0 {
		unquote = unquoteDouble
	} else if node.Style&yaml.SingleQuotedStyle != 0 {
		unquote = unquoteSingle
	}
	text := b.hidden.restore(node.Value, unquote)
	b.text += len(text)
	return text
}
