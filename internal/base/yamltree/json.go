package yamltree

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"strings"

	"go.yaml.in/yaml/v3"
)

// IsJSON reports whether a part of a text is one JSON object or array, or a stream of them as jq prints it.
// The YAML library would refuse a stream, and escapes such as \/ and \ud83d\ude80.
func IsJSON(part string) bool {
	body := strings.TrimSpace(strings.TrimPrefix(part, "---"))
	if !strings.HasPrefix(body, "{") && !strings.HasPrefix(body, "[") {
		return false
	}
	decoder := json.NewDecoder(strings.NewReader(body))
	for {
		if err := decoder.Decode(new(json.RawMessage)); err != nil {
			return errors.Is(err, io.EOF)
		}
	}
}

// decodeJSON returns the nodes that the YAML library would, so that one builder serves both.
func decodeJSON(part string) ([]*yaml.Node, error) {
	part = strings.TrimPrefix(part, "---")
	decoder := json.NewDecoder(strings.NewReader(part))
	decoder.UseNumber()
	open := []*yaml.Node{{}}
	line := 1
	for {
		before := decoder.InputOffset()
		token, err := decoder.Token()
		if errors.Is(err, io.EOF) {
			return open[0].Content, nil
		}
		if err != nil {
			return nil, err
		}
		line += strings.Count(part[before:decoder.InputOffset()], "\n")
		if token == json.Delim('}') || token == json.Delim(']') {
			open = open[:len(open)-1]
			continue
		}
		node := nodeOf(token)
		node.Line = line
		parent := open[len(open)-1]
		parent.Content = append(parent.Content, node)
		if node.Kind != yaml.ScalarNode {
			open = append(open, node)
		}
	}
}

func nodeOf(token json.Token) *yaml.Node {
	switch token {
	case json.Delim('{'):
		return &yaml.Node{Kind: yaml.MappingNode}
	case json.Delim('['):
		return &yaml.Node{Kind: yaml.SequenceNode}
	case nil:
		return &yaml.Node{Kind: yaml.ScalarNode, Value: "null"}
	}
	if text, isString := token.(string); isString {
		return &yaml.Node{Kind: yaml.ScalarNode, Style: yaml.DoubleQuotedStyle, Value: text}
	}
	return &yaml.Node{Kind: yaml.ScalarNode, Value: fmt.Sprint(token)}
}
