package report

import (
	"reflect"
	"testing"

	"github.com/stretchr/testify/assert"
)

// fill gives each text below a value the same content.
func fill(value reflect.Value, text string) {
	switch kind := value.Kind(); {
	case !value.CanSet():
	case kind == reflect.String:
		value.SetString(text)
	case kind == reflect.Struct:
		for _, field := range value.Fields() {
			fill(field, text)
		}
	case kind == reflect.Pointer:
		value.Set(reflect.New(value.Type().Elem()))
		fill(value.Elem(), text)
	case kind == reflect.Slice:
		value.Set(reflect.MakeSlice(value.Type(), 1, 1))
		fill(value.Index(0), text)
	case kind == reflect.Map:
		value.Set(reflect.ValueOf(map[string]string{text: text}))
	}
}

func TestNoFieldOfAResultLeaks(t *testing.T) {
	var result, original Result
	fill(reflect.ValueOf(&result).Elem(), "https://user:hunter2@host")
	fill(reflect.ValueOf(&original).Elem(), "https://user:hunter2@host")
	for _, format := range Formats {
		rendered := string(result.Render(format, false))
		assert.Contains(t, rendered, "user:(hidden)@host", format)
		assert.NotContains(t, rendered, "hunter2", format)
	}
	assert.NotContains(t, result.Summary(), "hunter2")
	assert.Equal(t, original, result, "rendering changes nothing")
}

func TestWhatSpacesSplitOffAHeaderIsHidden(t *testing.T) {
	result := Result{
		Joins:    []Join{{Node: Node{Argv: []string{"--manifest-url-header=A:", "abc", "--hunter2", "--v=2"}}}},
		Findings: []Finding{{Message: "kubelet gets abc, and abcd.", Fix: "Remove hunter2."}},
	}.WithoutSecrets()
	assert.Equal(t, []string{"--manifest-url-header=(hidden)", "(hidden)", "(hidden)", "--v=2"}, result.Joins[0].Argv)
	assert.Equal(t, Finding{Message: "kubelet gets (hidden), and abcd.", Fix: "Remove (hidden)."}, result.Findings[0])
}

func TestAChangeShowsNoVariablesValue(t *testing.T) {
	const harmless = "Restart=always\nARGS=\"--v=2 --feature-gates=ABC=true\"\nFILE=/etc/x\n"
	result := Result{Changes: []Change{{Before: harmless + "export A='b c'\nEnvironment=\"B=c d\" C=e"}}}
	want := harmless + "export A='(hidden)'\nEnvironment=\"B=(hidden)\" C=(hidden)"
	assert.Equal(t, want, result.WithoutSecrets().Changes[0].Before)
}

func TestTheSentenceAfterAKnownHeaderIsKept(t *testing.T) {
	result := Result{
		Argv: []string{"--manifest-url-header=A:hunter2"},
		Findings: []Finding{
			{Message: "--manifest-url-header=A:hunter2 replaces it.", Fix: "Remove --manifest-url-header=B: hunter2."},
		},
	}.WithoutSecrets()
	assert.Equal(t, "--manifest-url-header=(hidden) replaces it.", result.Findings[0].Message)
	assert.Equal(t, "Remove --manifest-url-header=(hidden)", result.Findings[0].Fix)
}
