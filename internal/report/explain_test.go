package report

import (
	"flag"
	"fmt"
	"os"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/kubeletsvc/packer-plugin-kubelet/internal/finding"
)

var update = flag.Bool("update", false, "write docs/findings.md from the catalogue of rules")

const findingsIntroduction = `<!-- Generated from internal/finding by: go test ./internal/report -update -->
# Findings

A finding has a code, the file and line to blame, and a fix. Codes never change, so you can use them in scripts and in
'ignore_findings'. 'kubeletsvc explain CODE' prints the same explanation as this page.

An **error** fails the run. A **warning** fails it only under 'strict'. The tables give the severity of a fault that is
certain. An error becomes a warning when [something later may put it right](startup.md#errors-and-warnings).
`

func findingsPage() string {
	page := strings.ReplaceAll(findingsIntroduction, "'", "`")
	var topic finding.Topic
	for _, rule := range rulesByTopic() {
		if rule.Topic != topic {
			topic = rule.Topic
			page += fmt.Sprintf("\n## %s\n\n| Code | Severity | Meaning |\n|---|---|---|\n", topic)
		}
		meaning := strings.ReplaceAll(fmt.Sprintf("**%s.** %s", rule.Title, rule.Doc), "|", `\|`)
		page += fmt.Sprintf("| `%s` | %s | %s |\n", rule.Code, rule.Level, meaning)
	}
	return page
}

func TestTheFindingsPageIsCurrent(t *testing.T) {
	const path = "../../docs/findings.md"
	if *update {
		require.NoError(t, os.WriteFile(path, []byte(findingsPage()), 0o644))
	}
	page, err := os.ReadFile(path)
	require.NoError(t, err)
	isCurrent := findingsPage() == string(page)
	assert.True(t, isCurrent, "run go test ./internal/report -update")
}

func TestEveryRuleExplainsItself(t *testing.T) {
	for _, rule := range finding.Rules() {
		assert.NotEmpty(t, rule.Title, rule.Code)
		assert.LessOrEqual(t, len(rule.Title), 70, "%s: a title fits on a line beside its code", rule.Code)
		assert.False(t, strings.HasSuffix(rule.Title, "."), rule.Code)
		assert.Contains(t, rule.Doc, ". ", "%s: say what it means, why it matters and how to fix it", rule.Code)
		assert.Contains(t, ListRules(), string(rule.Code)+" ")
	}
}
