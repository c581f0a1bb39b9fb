package gotemplate

import (
	"encoding/json"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/kubeletsvc/packer-plugin-kubelet/internal/base/pos"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/base/yamltree"
)

// render runs a template that begins on line 11.
func render(t *testing.T, r *Renderer, template string) (*yamltree.Node, error) {
	const variables = `{key: "${KEY}", debug: "${DEBUG}", token: hunter2, map: {a: b}}`
	documents, err := yamltree.Parse(variables, yamltree.InFile(""))
	require.NoError(t, err)
	data := &Data{Variables: documents[0], Switches: map[*yamltree.Node]bool{documents[0].Get("debug"): true}}
	source := yamltree.NewString(template, pos.Origin{File: "in", Line: 11})
	source.Literal = true
	return r.Render(source, data, false)
}

func TestPlaceholdersAreHandedOnOrLeaveTheOutputOpen(t *testing.T) {
	const undecided = ""
	for template, want := range map[string]string{
		`{{ .key | quote }}`:                      `"${KEY}"`,
		`a-${B:=c: d}-{{ .debug }}`:               `"a-${B:=c: d}-${DEBUG}"`,
		`{{ if .key }}set{{ end }}`:               `"set"`,
		`{{ ne .key "" }}`:                        `true`,
		`[{{ b64enc .key }}, {{ lower .key }}]`:   `["${computed1}","${computed2}"]`,
		`{{ htpasswd "a" "b" }}`:                  `"${computed1}"`,
		`{{ if false }}{{ len .key }}{{ end }}ok`: `"ok"`,
		`{{ if .debug }}a{{ end }}`:               undecided,
		`{{ .debug | ternary 1 2 }}`:              undecided,
		`{{ not .debug }}`:                        undecided,
		`{{ eq .key "aws" }}`:                     undecided,
		`{{ .key | eq "aws" }}`:                   undecided,
		`{{ index .map .key }}`:                   undecided,
		`{{ semverCompare ">1.30" .key }}`:        undecided,
		`{{ if ${FLAG} }}a{{ end }}`:              undecided,
		`{{ randInt 1 9 }}`:                       undecided,
		`{{ toDate "2006" "2020" }}`:              undecided,
	} {
		output, err := render(t, new(Renderer), template)
		if want == undecided {
			assert.ErrorIs(t, err, ErrUndecided, template)
			continue
		}
		require.NoError(t, err, template)
		encoded, err := json.Marshal(output.Plain())
		require.NoError(t, err)
		assert.Equal(t, want, string(encoded), template)
	}
}

func TestOutputHasTheLinesOfTheTemplate(t *testing.T) {
	output, err := render(t, new(Renderer),
		"{{- range until 3 }}\na{{ . }}: b\n{{- end }}\n{{ if false }}\n\n{{ end }}\nc: d")
	require.NoError(t, err)
	assert.Equal(t, []int{12, 12, 17}, []int{output.At("a0").Line, output.At("a2").Line, output.At("c").Line})
}

func TestAFailureQuotesNothing(t *testing.T) {
	for template, want := range map[string]string{
		"\n{{ fail .token }}":       "in:12: the function fail fails in this template",
		"{{ toYaml .token }}":       "in:11: Cluster API's templates have no function toYaml",
		"{{ if }}hunter2":           "in:11: this template has a syntax error",
		"{{ range .token }}{{end}}": "in:11: this template uses a value that is missing or has another type",
		"a: *{{ .token }}":          "in:11: the output of this template is not valid YAML",
	} {
		_, err := render(t, new(Renderer), template)
		require.ErrorContains(t, err, want, template)
		assert.NotContains(t, err.Error(), "hunter2")
	}
}

func TestATemplateCannotReachOutside(t *testing.T) {
	for _, function := range []string{"env", "expandenv", "getHostByName", "readFile", "include", "lookup", "now"} {
		_, err := render(t, new(Renderer), "{{ "+function+` "a" }}`)
		assert.ErrorContains(t, err, "no function "+function)
	}
}

func TestAHostileTemplateIsRefusedQuickly(t *testing.T) {
	doubling := func(function string) string {
		return `{{ $x := "<<" }}{{ range 99 }}{{ $x = ` + function + ` $x $x }}{{ end }}`
	}
	for _, template := range []string{
		`{{ repeat 2000000000 "abc" }}`, `{{ indent 2000000000 "a" }}`, `{{ until 2000000000 }}`, `{{ seq 1 2000000000 }}`,
		`{{ untilStep -2000000000 0 1 }}`, `{{ range 2000000000 }}{{ end }}`, `{{ range 60000 }}abcde{{ end }}`,
		`{{ range until 999 }}{{ range until 999 }}{{ end }}{{ end }}`, `{{ printf "%999999d" 1 }}`,
		`{{ define "a" }}{{ template "a" }}{{ template "a" }}{{ end }}{{ template "a" }}`,
		doubling("cat"), doubling("print"), doubling("list"), doubling("html"), doubling(`replace "<"`),
		`{{ $x := repeat 99999 "a" }}{{ regexReplaceAll "" $x $x }}`, `{{ $d := dict }}{{ set $d "a" $d }}`,
		`{{ $a := dict }}{{ $b := $a }}{{ range 9 }}{{ $b = list $b $b }}{{ end }}` +
			`{{ $_ := set $a "a" (repeat 99999 "a") }}{{ $b }}`,
		strings.Repeat("a", maxSize+1),
	} {
		started := time.Now()
		_, err := render(t, new(Renderer), template)
		assert.ErrorIs(t, err, ErrLimit, "%.80s", template)
		assert.Less(t, time.Since(started), maxTime, "%.80s", template)
	}
}

func TestTheLimitForAllTemplatesTogether(t *testing.T) {
	r := Renderer{allSteps: maxAllSteps - 50}
	_, err := render(t, &r, "{{ range 30 }}{{ end }}")
	require.NoError(t, err)
	_, err = render(t, &r, "{{ range 30 }}{{ end }}")
	assert.ErrorIs(t, err, ErrLimit)
}
