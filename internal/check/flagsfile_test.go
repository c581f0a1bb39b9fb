package check

import (
	"testing"

	"github.com/kubeletsvc/packer-plugin-kubelet/internal/base/pos"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/kubelet/flags"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/report"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/start"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/target"
)

func TestJudgeFlagsFile(t *testing.T) {
	const assignment = flags.Variable + `="--v=2"`
	loses := func(content string, meant ...string) edit {
		return func(s *start.Snapshot) {
			s.FlagsFile.Content = []byte(content)
			s.FlagsFile.Meant = meant
		}
	}
	onLine2 := func(s *start.Snapshot) { s.FlagsFile.Line = 2 }
	malformed := func(s *start.Snapshot) { s.FlagsFile.Malformed = "it never ends" }
	runWiringCases(t, []wiringCase{
		{name: "everything arrives", given: []edit{kubeadmArgs("--v=2")}, verdict: report.Wired},
		{
			name:    "a byte-order mark",
			given:   []edit{loses("\ufeff"+assignment, "--v=2")},
			verdict: report.NotWired,
			want:    []outcome{anError(report.FlagsFileMangled, inFlagsFile)},
			says:    "--v=2 does not reach kubelet as written, because of the file's",
		},
		{
			name:    "export",
			given:   []edit{loses("export "+assignment, "--v=2", "--port=1")},
			verdict: report.NotWired,
			want:    []outcome{anError(report.FlagsFileMangled, inFlagsFile)},
			says:    `--v=2 --port=1 do not reach kubelet as written, because of the word "export"`,
		},
		{
			name:    "a backslash on the line above",
			given:   []edit{loses("A=b\\\n"+assignment, "--v=2"), onLine2},
			verdict: report.NotWired,
			want:    []outcome{anError(report.FlagsFileMangled, pos.Origin{File: target.FlagsFile, Line: 2})},
			says:    "the backslash that ends the line above",
		},
		{
			name:    "a comment",
			given:   []edit{loses(assignment+" # why", "--v=2")},
			verdict: report.NotWired,
			want:    []outcome{anError(report.FlagsFileMangled, inFlagsFile)},
			says:    "the comment after the value",
		},
		{
			name:    "a value with backslashes",
			given:   []edit{loses(assignment, `--root-dir=C:\k`)},
			verdict: report.Wired,
			want:    []outcome{aWarning(report.FlagsFileMangled, inFlagsFile)},
			says:    "its backslashes",
		},
		{
			name:    "a value with a space",
			given:   []edit{loses(assignment, "--root-dir=/a b")},
			verdict: report.Wired,
			want:    []outcome{aWarning(report.FlagsFileMangled, inFlagsFile)},
			says:    "the way that it is quoted",
		},
		{
			name:    "a malformed file whose flags arrive",
			given:   []edit{kubeadmArgs("--v=2"), malformed},
			verdict: report.Wired,
			want:    []outcome{aWarning(report.FlagsFileUnreadable, inFlagsFile)},
			says:    "malformed: it never ends.",
		},
		{
			name:    "a malformed file whose flags are lost",
			given:   []edit{loses(assignment, "--v=2"), malformed},
			verdict: report.NotWired,
			want:    []outcome{anError(report.FlagsFileUnreadable, inFlagsFile)},
		},
	})
}
