package check

import (
	"testing"

	"github.com/kubeletsvc/packer-plugin-kubelet/internal/report"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/start"
)

func TestRequiredFlags(t *testing.T) {
	requires := func(args ...string) edit {
		return func(s *start.Snapshot) { s.Options.RequireFlags = args }
	}
	runSnapshotCases(t, requiredFlags, []snapshotCase{
		{name: "a name with any value", given: []edit{requires("--v"), unitArgs("--v=2")}},
		{name: "the very value", given: []edit{requires("--v=2"), unitArgs("--v", "2")}},
		{
			name:  "one label among others",
			given: []edit{requires("--node-labels=a=1"), unitArgs("--node-labels=b=2,a=1")},
		},
		{
			name:  "an absent name",
			given: []edit{requires("--v", "--port"), unitArgs("--v=2")},
			want:  []outcome{anError(report.RequiredFlagMissing, inUnit)},
			says:  "asks for --port,",
		},
		{
			name:  "an overridden value",
			given: []edit{requires("--v=2"), unitArgs("--v=2", "--v=3")},
			want:  []outcome{anError(report.RequiredFlagMissing, inUnit)},
			says:  "asks for --v=2,",
		},
		{
			name:  "the running kubelet lacks it",
			given: []edit{requires("--v"), unitArgs("--v=2"), runningWith("--port=1")},
			want:  []outcome{anError(report.RequiredFlagMissing, inUnit)},
		},
		{name: "only the running kubelet has it", given: []edit{requires("--v"), runningWith("--v=2")}},
		{
			name:  "a restart will bring it",
			given: []edit{requires("--v"), unitArgs("--v=2"), runningWith("--port=1"), hasNewerFile},
		},
		{
			name:  "the process cannot be read",
			given: []edit{requires("--v"), unitArgs("--v=2"), runningWith(), hasHiddenArgs},
		},
	})
}
