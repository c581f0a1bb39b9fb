package check

import (
	"testing"

	"github.com/kubeletsvc/packer-plugin-kubelet/internal/report"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/start"
)

func TestExtraArgs(t *testing.T) {
	asks := func(args ...string) edit {
		return func(s *start.Snapshot) { s.Options.ExtraArgs = args }
	}
	runSnapshotCases(t, extraArgs, []snapshotCase{
		{name: "none were asked for", given: []edit{unitArgs("--v=2")}},
		{name: "all arrive", given: []edit{asks("--v=2", "--max-pods=5"), unitArgs("--max-pods=5", "--v=2")}},
		{
			name:  "one arrives in another spelling",
			given: []edit{asks("--max-pods=5"), unitArgs("--max-pods", "5")},
		},
		{name: "one arrives and is then overridden", given: []edit{asks("--v=2"), unitArgs("--v=2", "--v=3")}},
		{
			name:  "a label arrives among others",
			given: []edit{asks("--node-labels=a=b"), unitArgs("--node-labels=c=d,a=b")},
		},
		{
			name:  "one of two is lost",
			given: []edit{asks("--v=2", "--max-pods=5"), unitArgs("--v=2")},
			want:  []outcome{anError(report.ExtraArgsLost, inUnit)},
			says:  "extra_args: --max-pods=5.",
		},
		{
			name:  "only another value arrives",
			given: []edit{asks("--v=2"), unitArgs("--v=3")},
			want:  []outcome{anError(report.ExtraArgsLost, inUnit)},
			says:  "extra_args: --v=2.",
		},
	})
}
