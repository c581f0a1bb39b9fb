package check

import (
	"testing"

	"github.com/kubeletsvc/packer-plugin-kubelet/internal/base/pos"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/report"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/start"
)

func TestAllRunsOnlyTheChecksThatApply(t *testing.T) {
	hidden := func(s *start.Snapshot) { s.Command.Known = false }
	namesNoProgram := func(s *start.Snapshot) {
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
			want:  []outcome{anError(report.KubeletMissing, pos.Origin{File: "/gone"})},
		},
	})
}
