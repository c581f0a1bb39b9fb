package fleet

import (
	"encoding/json"
	"encoding/xml"
	"fmt"
	"os"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/kubeletsvc/packer-plugin-kubelet/internal/base/pos"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/base/text"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/finding"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/report"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/report/junit"
)

type junitFile struct {
	Suite junit.Suite `xml:"testsuite"`
}

func contentOf(t *testing.T, path string) string {
	content, err := os.ReadFile(path)
	require.NoError(t, err)
	return string(content)
}

func TestTheSummaryInTheManualIsReal(t *testing.T) {
	summary := Summarise(Read([]string{"testdata/fleet"}))
	printed := string(summary.Render("text", false))
	assert.Equal(t, report.ExitCouldNotRun, summary.ExitStatus)
	assert.Contains(t, contentOf(t, "../../../docs/fleets.md"), "```text\n"+printed+"```")
}

func TestJUnitHasACaseForEachHost(t *testing.T) {
	summary := Summarise(fleetOf(wiredWith(aWarning), wiredWith(anError),
		report.Result{Verdict: report.Unknown}, report.Result{Error: "unreachable"}))
	var parsed junitFile
	require.NoError(t, xml.Unmarshal(summary.Render("junit", false), &parsed))
	suite := parsed.Suite
	assert.Equal(t, []int{4, 2, 1}, []int{suite.Tests, suite.Failures, suite.Errors})
	assert.Nil(t, suite.Cases[0].Failure)
	assert.Contains(t, suite.Cases[0].Output, "service-disabled")
	assert.Contains(t, suite.Cases[1].Failure.Detail, "flags-lost (/unit:3): Lost. Fix: Add it.")
	assert.Contains(t, suite.Cases[2].Failure.Message, "unknown")
	assert.Equal(t, "unreachable", suite.Cases[3].Error.Message)
}

func TestUsersTextStaysText(t *testing.T) {
	const odd = "<b>&\\|`*_[x](http://y)\x1b[2J\npassed]]>"
	const escaped = `&lt;b&gt;&amp;\\\|\` + "`" + `\*\_\[x\](http\://y)\\x1b\[2J\\npassed\]\]&gt;`
	everywhere := report.Result{
		OS: odd, KubeletVersion: odd, Verdict: report.NotWired, Argv: []string{"--v=" + odd},
		Config:   map[string]string{odd: odd},
		Findings: []report.Finding{{Severity: finding.Error, Code: odd, Message: odd, File: odd, Fix: odd, Join: odd}},
	}
	summary := Summarise([]Member{
		{Name: odd, Result: everywhere},
		{Name: "b", Result: report.Result{OS: odd, Kubelet: "k", Verdict: report.Wired, Config: map[string]string{}}},
		{Name: "c", Result: report.Result{Error: odd}},
	})

	page := string(summary.Render("text", false))
	assert.NotContains(t, page, "\x1b")
	assert.NotContains(t, page, "\npassed")

	markdown := string(summary.Render("markdown", false))
	assert.Contains(t, markdown, "| Not wired | 1 | "+escaped+" |\n")
	for _, markup := range []string{"<b>", "[x]", "http://", "\x1b", "\npassed"} {
		assert.NotContains(t, markdown, markup)
	}
	for line := range strings.Lines(markdown) {
		unescaped := strings.NewReplacer(`\\`, "", `\|`, "").Replace(line)
		assert.Contains(t, []int{0, 4}, strings.Count(unescaped, "|"), line)
	}

	var fromJSON Summary
	require.NoError(t, json.Unmarshal(summary.Render("json", false), &fromJSON))
	assert.Equal(t, []string{odd}, fromJSON.States[notWired])

	var fromXML junitFile
	require.NoError(t, xml.Unmarshal(summary.Render("junit", false), &fromXML))
	assert.Equal(t, text.Printable(odd), fromXML.Suite.Cases[0].Name)
}

func TestTwoHundredNodesFitOnAPage(t *testing.T) {
	var members []Member
	for i := range 200 {
		result := started(fmt.Sprintf("--node-ip=10.0.0.%d --node-labels=rack=r%d --v=2", i, i/4))
		kept := finding.FileKept.At(pos.Origin{}, "Copy %d was kept.", i).Fixf("Look at it.")
		result.Findings = append(result.Findings, worded(kept))
		if i == 77 {
			result.Argv = append(result.Argv, "--v=9")
		}
		if i >= 180 {
			result = report.Result{Error: fmt.Sprint("unreachable: 10.0.0.", i)}
		}
		members = append(members, Member{Name: fmt.Sprintf("node%03d", i), Result: result})
	}
	summary := Summarise(members)
	text := string(summary.Render("text", false))
	assert.Less(t, strings.Count(text, "\n"), 60, text)
	assert.Contains(t, text, "  --v (180)\n    2 on 179 hosts\n    9 on node077\n")
	assert.Contains(t, text, "Other values: 41 (hosts: 164)")
	assert.Contains(t, text, "node199", "every host that needs attention is named")
	assert.NotContains(t, text, "--node-ip")
	assert.Contains(t, text, abridgedNote)

	everything := string(summary.Render("text", true))
	assert.Contains(t, everything, "on node150: Copy 150 was kept.")
	assert.NotContains(t, everything, abridgedNote)
}

func TestMarkdownNotifiesNobody(t *testing.T) {
	markdown := string(Summarise(fleetOf(report.Result{Error: "@name #12 GH-3"})).Render("markdown", false))
	assert.Contains(t, markdown, "@&#8203;name #&#8203;12 GH-&#8203;3")
}

func TestASummaryGrowsOnlyAsItsResultsDo(t *testing.T) {
	size := func(hosts int) int {
		var members []Member
		for i := range hosts {
			members = append(members, Member{Name: fmt.Sprint(i), Result: started(fmt.Sprintf("--node-labels=l%d=a", i))})
		}
		summary := Summarise(members)
		assert.Contains(t, string(summary.Render("text", true)), fmt.Sprintf("(not set) on %d hosts", hosts-1))
		return len(summary.Render("json", false))
	}
	assert.Less(t, size(800), 5*size(200))
}
