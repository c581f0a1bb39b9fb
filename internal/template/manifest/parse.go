package manifest

import (
	"fmt"
	"slices"
	"strings"

	"github.com/kubeletsvc/packer-plugin-kubelet/internal/base/lazy"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/base/pos"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/base/text"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/base/yamltree"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/script"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/template/placeholder"
)

// Document is one YAML or JSON document.
type Document struct {
	*yamltree.Node
	// Omitted lists the lines that hold only a placeholder, and had to be left out to make the YAML valid.
	Omitted []pos.Origin
}

// Parser reads texts that may hold placeholders. The limits apply to all of them together.
type Parser struct {
	yaml yamltree.Parser
	size int
}

// Parse returns the documents of a text.
func (p *Parser) Parse(text string, locate yamltree.Locator) ([]Document, error) {
	var documents []Document
	for part, locate := range yamltree.Parts(text, locate) {
		nodes, omitted, err := p.parsePart(part, locate)
		if err != nil {
			return nil, err
		}
		for _, node := range nodes {
			documents = append(documents, Document{node, omitted})
		}
	}
	return documents, nil
}

// variableOverLines matches a ${VAR:-default} that begins a line, and whose default has several.
var variableOverLines = lazy.Regexp(`(?m)^ *\$\{\w+:?[-=][^}]*\n[^}]*\}`)

var onlyStandIns = lazy.Regexp(`^[ \t]*(?:` + script.ComputedPattern + `[ \t]*)+$`)

func (p *Parser) parsePart(part string, locate yamltree.Locator) ([]*yamltree.Node, []pos.Origin, error) {
	var hidden placeholder.StandIns
	p.yaml.Restore = hidden.Restore
	// Valid JSON has placeholders only inside strings, where they do no harm.
	if !yamltree.IsJSON(part) {
		part = hidden.Hide(part)
	}
	nodes, err := p.yaml.Parse(part, locate)
	if err == nil {
		return nodes, nil, nil
	}
	// A placeholder on a line of its own may stand for any number of fields or items.
	var omitted []pos.Origin
	part = variableOverLines().ReplaceAllStringFunc(part, func(variable string) string {
		return hidden.Hide("${OMITTED}") + strings.Repeat("\n", strings.Count(variable, "\n"))
	})
	lines := strings.Split(part, "\n")
	for i, line := range lines {
		if onlyStandIns().MatchString(line) {
			lines[i] = ""
			omitted = append(omitted, locate(i+1))
		}
	}
	if len(omitted) > 0 {
		nodes, err = p.yaml.Parse(strings.Join(lines, "\n"), locate)
	}
	return nodes, omitted, err
}

// Objects returns the objects of a source, with the items of each list in the list's place.
func (p *Parser) Objects(source Source) ([]Document, error) {
	p.size += len(source.Content)
	if p.size > MaxSize {
		return nil, tooLarge(source.Name)
	}
	content, err := text.Decode(source.Content)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", source.Name, err)
	}
	documents, err := p.Parse(content, yamltree.InFile(source.Name))
	// A repository has other tools' files too, such as JSON with comments. One without these words holds no object.
	if err != nil && source.isFound && !strings.Contains(content, "kind") && !strings.Contains(content, "apiVersion") {
		return nil, nil
	}
	if err != nil {
		return nil, err
	}
	var objects []Document
	for _, document := range documents {
		if err := document.CheckIndentation(); err != nil {
			return nil, err
		}
		if kind := document.Get("kind"); kind != nil && kind.Replaces != nil {
			return nil, fmt.Errorf("%s: this object would replace the one at line %d; put a line with --- between them",
				kind.Origin, kind.Replaces.Origin.Line)
		}
		objects = appendObjects(objects, document)
	}
	return objects, nil
}

func appendObjects(objects []Document, document Document) []Document {
	if !document.Is(yamltree.List) && !strings.HasSuffix(document.Str("kind"), "List") {
		return append(objects, document)
	}
	for _, item := range slices.Concat(document.Items, document.List("items")) {
		objects = appendObjects(objects, Document{item, document.Omitted})
	}
	return objects
}
