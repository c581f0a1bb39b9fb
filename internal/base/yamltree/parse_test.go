package yamltree

import (
	"encoding/json"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func parse(t *testing.T, text string) []*Node {
	documents, err := Parse(text, InFile("in"))
	require.NoError(t, err, text)
	return documents
}

func TestValuesAreWhatKubernetesReads(t *testing.T) {
	for text, want := range map[string]string{
		"a: [yes, 'yes', off, 0644, 1.5, ~, .inf]":          `[{"a":[true,"yes",false,420,1.5,null,".inf"]}]`,
		"a: &a {b: 1, c: 1}\nd: {b: 2, <<: *a, c: 2}":       `[{"a":{"b":1,"c":1},"d":{"b":1,"c":2}}]`,
		"# one\n---\na: 1\n---\n---\n{b: 2}":                `[{"a":1},null,{"b":2}]`,
		`{"a": "\ud83d\ude80 \/", "<<": {"b": "yes"}}`:      `[{"a":"🚀 /","<<":{"b":"yes"}}]`,
		"{\"a\": [1, null, true]}\n{\n\t\"b\"\n: 1e3}[]":    `[{"a":[1,null,true]},{"b":1000},[]]`,
		"a: 1\n---\n{\"b\": \"\\/\"}\n--- {\"c\": \"\\/\"}": `[{"a":1},{"b":"/"},{"c":"/"}]`,
	} {
		got, err := json.Marshal((&Node{Shape: List, Items: parse(t, text)}).Plain())
		require.NoError(t, err)
		assert.JSONEq(t, want, string(got), text)
	}
}

func TestNodesKnowTheirLines(t *testing.T) {
	documents := parse(t, "a: 1\n---\nb:\n  c: |\n    one\n    two\n---\n{\n\"d\": [\n1,\n\n2]}\n{\"e\": 1}")
	assert.Equal(t, "in:4", documents[1].At("b", "c").String())
	assert.Equal(t, "in:6", documents[1].Get("b", "c").LineOfText(2).String())
	assert.Equal(t, "in:9", documents[2].At("d").String())
	assert.Equal(t, "in:12", documents[2].List("d")[1].At().String())
	assert.Equal(t, "in:13", documents[3].At("e").String())
}

func TestRepeatedKeys(t *testing.T) {
	key, field := parse(t, "a:\n- b: 1\n  b: 2")[0].FirstRepeated()
	assert.Equal(t, []any{"b", 2, 1}, []any{key, field.Plain(), field.Replaces.Plain()})
	_, field = parse(t, "a: &a {b: 1}\nc: {<<: *a, b: 2}")[0].FirstRepeated()
	assert.Nil(t, field, "a key may override one that it inherits")
}

func TestAnEditLeavesTheOriginalAlone(t *testing.T) {
	original := parse(t, "a/b: [x]")[0]
	edited := original.Edit("add", ParsePointer("/a~1b/-"), NewString("y", original.Origin))
	assert.Equal(t, []any{"x", "y"}, edited.Get("a/b").Plain())
	assert.Equal(t, []any{"x"}, original.Get("a/b").Plain())
	assert.Nil(t, original.Edit("add", ParsePointer("/c/d"), edited))
}
