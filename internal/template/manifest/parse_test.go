package manifest

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestSpacesInATemplate(t *testing.T) {
	const header = "apiVersion: bootstrap.cluster.x-k8s.io/v1beta1\nkind: KubeadmConfig\nspec:\n"
	const tab = "this is not valid YAML, because the line is indented with a tab"
	for body, want := range map[string]string{
		"\tformat: a\n":                          "in:4: " + tab,
		"  format: a\n\tfiles: []\n":             "in:5: " + tab,
		"  users:\n  \t- name: a\n":              "in:5: " + tab,
		"\u00a0\u00a0format: a\n":                "in:4: this line has a no-break space",
		"  format:\u00a0a\n  files: []\n":        "in:4: this line has a no-break space",
		"  users:\n  - a: b\n \u00a0  c: d\n":    "in:6: this line has a no-break space",
		"  a: |\n    b\n    \tc\u00a0\n  d: [\n": "not valid YAML or JSON",
		"  a: |\n    b\n    \tc\n    \u00a0d\n":  "",
		"  format: a\n```\n":                     "in:5: this line is the ``` of a Markdown code block",
		"  users: [ ${ KEYS } ]\n":               "",
	} {
		_, err := new(Parser).Objects(Source{Name: "in", Content: []byte(header + body)})
		if want == "" {
			assert.NoError(t, err, "%q", body)
		} else {
			assert.ErrorContains(t, err, want, "%q", body)
		}
	}
}

func TestObjectsJoinedWithoutAMarker(t *testing.T) {
	_, err := new(Parser).Objects(Source{Name: "in", Content: []byte("kind: A\nspec: {}\nkind: A\nspec: {}\n")})
	assert.EqualError(t, err, "in:3: this object would replace the one at line 1; put a line with --- between them")
}

func TestAVariableWithADefaultOfSeveralLines(t *testing.T) {
	content := "spec:\n  a: 1\n${MORE:-  b:\n    c: ${C}\n    d: 2}\n  e: 3\n"
	objects, err := new(Parser).Objects(Source{Name: "in", Content: []byte(content)})
	require.NoError(t, err)
	assert.Equal(t, 3, objects[0].Omitted[0].Line)
	assert.Equal(t, 6, objects[0].At("spec", "e").Line)
}
