package yamltree

import (
	"errors"
	"fmt"
	"io"
	"iter"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/kubeletsvc/packer-plugin-kubelet/internal/base/pos"
)

// These limits are far above real use. Values and text are counted after aliases are expanded.
const (
	MaxDepth     = 100
	MaxDocuments = 50_000
	MaxValues    = 1_000_000
	MaxText      = 64 << 20
)

// Error is what keeps a text from being read.
type Error struct {
	At     pos.Origin
	Reason string
}

func (e *Error) Error() string {
	if e.At.File == "" {
		return fmt.Sprintf("line %d: %s", e.At.Line, e.Reason)
	}
	return e.At.String() + ": " + e.Reason
}

func errorAt(origin pos.Origin, format string, args ...any) error {
	return &Error{origin, fmt.Sprintf(format, args...)}
}

// Locator tells where a line of a text was written, counting from 1.
type Locator func(line int) pos.Origin

// InFile is the Locator of a whole file.
func InFile(name string) Locator {
	return func(line int) pos.Origin { return pos.Origin{File: name, Line: line} }
}

// Parser reads texts, and applies the limits to all of them together.
type Parser struct {
	// Restore, if it is set, gives each key and scalar its final text. It is for a caller that has put plain words in
	// the place of what is not YAML. unquote undoes the escapes of the quotes around the scalar.
	Restore func(text string, unquote func(string) string) string

	documents, separators, values, text int
}

// Parse reads one text with a Parser of its own.
func Parse(text string, locate Locator) ([]*Node, error) { return new(Parser).Parse(text, locate) }

// Parse returns the documents of a text. With an error it returns those before the error.
func (p *Parser) Parse(text string, locate Locator) ([]*Node, error) {
	var documents []*Node
	for part, locate := range Parts(text, locate) {
		if err := p.count(part, locate(1)); err != nil {
			return documents, err
		}
		nodes, err := decode(part)
		if err != nil {
			return documents, syntaxError(err, part, locate)
		}
		for _, node := range nodes {
			document, err := builder{p, locate}.build(node, 0)
			if err != nil {
				return documents, err
			}
			documents = append(documents, document)
		}
	}
	return documents, nil
}

// count refuses a huge text beforehand, because the YAML library builds a whole document before we see its values.
func (p *Parser) count(part string, origin pos.Origin) error {
	for _, separator := range []string{"\n", "\r", ",", "- ", "? ", "[", "{"} {
		p.separators += strings.Count(part, separator)
	}
	p.documents++
	if p.separators > MaxValues {
		return errorAt(origin, "the input is too large: the limit is %d lines and values", MaxValues)
	}
	if p.documents > MaxDocuments {
		return errorAt(origin, "the input is too large: the limit is %d documents", MaxDocuments)
	}
	return nil
}

// Parts cuts a text before each "---" line, except one that ends a document's directives.
func Parts(text string, locate Locator) iter.Seq2[string, Locator] {
	return func(yield func(string, Locator) bool) {
		var start, end, linesBefore int
		yieldPart := func() bool {
			part := text[start:end]
			offset := linesBefore
			start = end
			linesBefore += strings.Count(part, "\n")
			return yield(part, func(line int) pos.Origin { return locate(offset + line) })
		}
		afterDirective := false
		for line := range strings.Lines(text) {
			rest, isMarker := strings.CutPrefix(line, "---")
			isMarker = isMarker && (rest == "" || strings.ContainsAny(rest[:1], " \t\r\n"))
			if isMarker && end > start && !afterDirective && !yieldPart() {
				return
			}
			afterDirective = strings.HasPrefix(line, "%")
			end += len(line)
		}
		yieldPart()
	}
}

func decode(part string) ([]*yaml.Node, error) {
	if IsJSON(part) {
		return decodeJSON(part)
	}
	decoder := yaml.NewDecoder(strings.NewReader(part))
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
