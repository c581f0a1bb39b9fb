package report

import (
	"encoding/json"
	"encoding/xml"
	"errors"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/kubeletsvc/packer-plugin-kubelet/internal/base/pos"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/finding"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/judge"
)

const hostile = "é <a> & \"]]>\x1b[2J\nwired: 😀"

func failing() Result {
	result := Result{
		Verdict:   NotWired,
		Method:    Static,
		Kubelet:   "/k",
		Argv:      []string{hostile},
		Arguments: []Argument{{Value: hostile}},
	}
	lost := finding.FlagsLost.At(pos.Origin{File: "/f", Line: 3}, "%s", hostile).Fixf("fix")
	result.Findings = append(result.Findings, worded(lost))
	result.Findings = append(result.Findings, worded(finding.NoRestartPolicy.At(pos.Origin{}, "warned")))
	return result
}

func TestExitStatus(t *testing.T) {
	fatal := []Finding{{Severity: finding.Error}}
	assert.Equal(t, 0, Result{Verdict: Wired, Findings: []Finding{{Severity: finding.Warning}}}.ExitStatus())
	assert.Equal(t, 1, Result{Verdict: Wired, Findings: fatal}.ExitStatus())
	assert.Equal(t, 1, Result{Verdict: NotWired}.ExitStatus())
	assert.Equal(t, 1, Result{Verdict: Unknown, Findings: fatal}.ExitStatus())
	assert.Equal(t, 2, Failure(errors.New("no")).ExitStatus())
	assert.Equal(t, 3, Result{Verdict: Unknown}.ExitStatus())
}

func TestJSONIsASCIIAndLosesNothing(t *testing.T) {
	encoded := failing().Render("json", true)
	assert.Regexp(t, `^[\n -~]*$`, string(encoded))
	var decoded Result
	require.NoError(t, json.Unmarshal(encoded, &decoded))
	assert.Equal(t, failing(), decoded)
	assert.Contains(t, string(Result{}.Render("json", false)), `"findings": []`)
}

func TestTextKeepsUsersTextAsText(t *testing.T) {
	plain := failing().Text(false)
	assert.NotContains(t, plain, "\x1b")
	assert.NotContains(t, plain, "\nwired:")
	assert.Contains(t, plain, "error flags-lost  /f:3")
	assert.Contains(t, failing().Text(true), "\x1b[1;31merror flags-lost")
}

func TestJUnit(t *testing.T) {
	var parsed struct {
		Suite struct {
			Tests    int `xml:"tests,attr"`
			Failures int `xml:"failures,attr"`
			Cases    []struct {
				Name    string `xml:"name,attr"`
				Failure string `xml:"failure"`
			} `xml:"testcase"`
		} `xml:"testsuite"`
	}
	require.NoError(t, xml.Unmarshal(failing().Render("junit", false), &parsed))
	assert.Equal(t, []int{3, 2}, []int{parsed.Suite.Tests, parsed.Suite.Failures})
	assert.Contains(t, parsed.Suite.Cases[1].Failure, `é <a> & "]]>`)
	assert.Empty(t, parsed.Suite.Cases[2].Failure, "a warning passes")
	assert.Contains(t, string(Failure(errors.New("no")).Render("junit", false)), `errors="1"`)
}

func worded(f finding.Finding) Finding { return Describe(judge.Weigh(f)[0]) }

func TestAHeadlineSaysWhenOnlyIgnoredFindingsLetARunPass(t *testing.T) {
	for _, result := range []Result{
		{Verdict: Wired, Startup: Refused},
		{Verdict: NotJudged, Startup: Refused},
		{Verdict: Wired, NoImage: true, Joins: []Join{{Verdict: Wired, Startup: Refused}}},
	} {
		assert.Contains(t, result.Summary(), "passed only because findings were ignored")
		result.Findings = []Finding{{Severity: finding.Error}}
		assert.NotContains(t, result.Summary(), "passed")
	}
}
