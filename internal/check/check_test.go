package check

import (
	"testing"

	"github.com/kubeletsvc/packer-plugin-kubelet/internal/flags"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/inspect"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/report"
)

func TestAllRunsOnlyTheChecksThatApply(t *testing.T) {
	hidden := func(s *inspect.Snapshot) { s.Command.Known = false }
	namesNoProgram := func(s *inspect.Snapshot) {
		s.Options.KubeletPath = "/gone"
		s.Kubelet.Asked = ""
	}
	runSnapshotCases(t, All, []snapshotCase{
		{name: "a sound Linux image"},
		{
			name:  "a known command line",
			given: []edit{unitArgs("oops")},
			want:  []outcome{anError(report.StrayWord, inUnit)},
		},
		{name: "a command line that a wrapper hides", given: []edit{unitArgs("oops"), hidden}},
		{
			name:  "an option is checked even then",
			given: []edit{hidden, namesNoProgram},
			want:  []outcome{anError(report.KubeletMissing, flags.Origin{File: "/gone"})},
		},
	})
}
