package full

import (
	"os"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/kubeletsvc/packer-plugin-kubelet/internal/base/testkit"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/report"
)

func inFolder(t *testing.T, files testkit.Tree) {
	t.Chdir(t.TempDir())
	files.Write(t, ".")
}

func resultOf(host string) string {
	return `{"host": "` + host + `", "verdict": "wired", "findings": []}`
}

func contentOf(t *testing.T, path string) string {
	content, err := os.ReadFile(path)
	require.NoError(t, err)
	return string(content)
}

func TestReportRefusesBadCommandLines(t *testing.T) {
	inFolder(t, testkit.Tree{"a.json": resultOf("a"), "b.json": resultOf("b")})
	for commandLine, want := range map[string]string{
		"":                              "there is nothing to sum up",
		"--format=sarif .":              `"sarif" is not one of text, json, junit, markdown`,
		". --colour":                    "unknown option --colour; see kubeletsvc report --help",
		"--format=json --format=text .": "--format takes one value",
		"--report-file=x.sarif .":       "a summary has no sarif form",
		"--report-file a.json b.json":   "a.json holds a result",
		"--report-file=no/folder.md .":  "cannot write the summary",
	} {
		_, stderr, status := run(strings.Fields("report " + commandLine)...)
		assert.Equal(t, report.ExitCouldNotRun, status, commandLine)
		assert.Contains(t, stderr, want)
	}
	assert.Equal(t, resultOf("a"), contentOf(t, "a.json"))
}

func TestReportFilesCanBeKeptBesideTheResults(t *testing.T) {
	inFolder(t, testkit.Tree{"a.json": resultOf("a")})
	files := map[string]string{"json": "s.json", "junit": "s.xml", "markdown": "s.md", "text": "s.txt"}
	for format, file := range files {
		for range 2 {
			printed, _, status := run("report", ".", "--format", format, "--report-file", file)
			assert.Zero(t, status, printed)
			assert.Equal(t, printed, contentOf(t, file))
		}
	}
	assert.Contains(t, contentOf(t, "s.txt"), "passed: 1 of 1 passed\n")
	assert.NotContains(t, contentOf(t, "s.json"), "null", "scripts loop over the lists")
}
