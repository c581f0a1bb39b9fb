package schema

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/kubeletsvc/packer-plugin-kubelet/internal/base/yamltree"
)

func TestAVariableIsRefusedOnlyForWhatIsKnown(t *testing.T) {
	for text, isRefused := range map[string]bool{
		`{value: 0.1, schema: {type: number, minimum: 0.1}}`:                                false,
		`{value: 0.3, schema: {type: number, maximum: 0.3}}`:                                false,
		`{value: 0.3, schema: {type: number, maximum: 0.3, exclusiveMaximum: true}}`:        true,
		`{value: a, schema: {type: string, enum: [b]}}`:                                     true,
		`{value: a, schema: {type: string, enum: [b, "${A}"]}}`:                             false,
		`{value: [a], schema: {type: array, items: {type: string, pattern: "^b"}}}`:         true,
		`{value: [a], schema: {type: array, items: {type: string, pattern: "^${A}"}}}`:      false,
		`{value: a, schema: {type: string, oneOf: [{enum: [a]}, {pattern: a}]}}`:            true,
		`{value: a, schema: {type: string, oneOf: [{enum: [a]}, {not: {pattern: "^a$"}}]}}`: false,
	} {
		var parser yamltree.Parser
		documents, err := parser.Parse(text, yamltree.InFile("class.yaml"))
		require.NoError(t, err)
		findings := CheckVariable("v", documents[0].Get("value"), documents[0].Get("schema"))
		assert.Equal(t, isRefused, len(findings) > 0, text)
	}
}
