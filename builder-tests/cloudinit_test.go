package buildertests

import (
	"encoding/json"
	"math/rand/v2"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/kubeletsvc/packer-plugin-kubelet/builder-tests/lab"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/template/jinja"
)

// askTemplater prints, for each text, whether cloud-init's templater refuses its syntax. Any other error depends on the
// machine's instance data.
const askTemplater = `
import json, sys
import jinja2
from cloudinit import templater

def refuses(text: str) -> bool:
    try:
        templater.render_string("## template: jinja\n" + text, {})
    except Exception as error:
        return isinstance(error, jinja2.TemplateSyntaxError)
    return False

json.dump([refuses(text) for text in json.load(sys.stdin)], sys.stdout)
`

func TestJinjaAgreesWithCloudInit(t *testing.T) {
	t.Parallel()
	lab.Require(t)
	var texts []string
	for seed := range size(200, 5000) {
		texts = append(texts, userData{rand.New(rand.NewPCG(uint64(seed), 3))}.text(0))
	}
	input, err := json.Marshal(texts)
	require.NoError(t, err)
	const packages = "usr/lib/python3/dist-packages"
	libraries := filepath.Join(lab.Dir, "cloud_init", packages) + ":" + filepath.Join(lab.Dir, "debs/winrm", packages)
	answer := lab.Command{
		Args:  []string{filepath.Join(lab.Dir, "debs/python/bin/python"), "-B", "-W", "ignore", "-c", askTemplater},
		Env:   []string{"PYTHONPATH=" + libraries},
		Stdin: string(input),
	}.Run(t)
	answer.OK(t)
	var refused []bool
	require.NoError(t, json.Unmarshal([]byte(answer.Stdout), &refused))

	refusals := 0
	for seed, text := range texts {
		_, refusal := jinja.Parse(text)
		assert.Equal(t, refused[seed], refusal != nil, "seed %d: %q", seed, text)
		if refused[seed] {
			refusals++
		}
	}
	t.Logf("cloud-init refused %d of %d", refusals, len(texts))
	assert.InDelta(t, len(texts)/2, refusals, float64(len(texts))/3, "both answers must be common")
}

// userData makes text with Jinja in it, with what only looks like Jinja, and with slips of the keyboard.
type userData struct{ *rand.Rand }

func (d userData) pick(choices ...string) string { return choices[d.IntN(len(choices))] }

func (d userData) text(depth int) string {
	var text strings.Builder
	for range 1 + d.IntN(3) {
		text.WriteString(d.part(depth) + d.pick(" ", "\n"))
	}
	if whole := text.String(); depth == 0 && d.IntN(4) == 0 {
		at := d.IntN(len(whole) - 1)
		return whole[:at] + d.pick("", "", ".", "'", "}", "-", ",", " ") + whole[at+d.IntN(2):]
	}
	return text.String()
}

func (d userData) part(depth int) string {
	switch kind := d.IntN(12); {
	case kind == 0:
		return d.pick(`echo "${#disks[@]}"`, "docker inspect -f '{{.State.Pid}}'", "{{ range .items }}", "{{ $a }}",
			"printf '{%s}'", `{{ a[\"b\"] }}`, "{{ a | b64enc }}", "{% endif %}", "{% else %}", "{{}}", "{{ a b }}")
	case kind < 4:
		return d.pick(`echo "${HOME}" {a,b} }}`, `{"a": {"b": 1}}`, "{# note {{ #}", "awk '{ print $1 }'", "100%}",
			"{% raw %}${#a} {{.b}}{% endraw %}", `{{ "{{" }}`)
	case kind == 4 && depth < 2:
		return "{% if " + d.expression(1) + " %}" + d.text(depth+1) +
			d.pick("", "{% else %}a", "{%- elif b -%}a") + "{% endif %}"
	case kind == 5 && depth < 2:
		return "{% for " + d.pick("k", "k, v") + " in " + d.expression(1) + " %}" + d.text(depth+1) + "{% endfor %}"
	case kind == 6:
		return d.pick("{% set x = ", "{% do ") + d.expression(0) + " %}"
	}
	return d.pick("{{", "{{ ", "{{- ") + d.expression(0) + d.pick(" }}", " -}}")
}

func (d userData) expression(depth int) string {
	atom := d.pick("ds.meta_data.hostname", "v1.region", "local_hostname", `ds["a-b"]`, "'x'", "12", "1.5", "a.0")
	if depth > 2 || d.IntN(2) == 0 {
		return atom
	}
	inner := d.expression(depth + 1)
	return strings.NewReplacer("A", atom, "B", inner).Replace(d.pick("A ~ B", "A == B", "not B", "A and B", "A not in B",
		"B | lower", "A | default(B, boolean=true)", "A.split(B)[0]", "A[1:B]", "[A, B]", "{A: B} ", "(B)",
		"(B if A else A)", "(A is defined)", "-B"))
}
