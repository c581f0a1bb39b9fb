package check

import (
	"testing"

	"github.com/kubeletsvc/packer-plugin-kubelet/internal/report"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/start"
)

func TestBakedHostname(t *testing.T) {
	computed := func(s *start.Snapshot) { s.Command.Args[0].Computed = true }
	dropInIsTheFlagsFile := func(s *start.Snapshot) { s.FlagsFile.OtherNames = []string{inDropIn.File} }
	runSnapshotCases(t, bakedHostname, []snapshotCase{
		{
			name:  "a fixed name in the unit",
			given: []edit{unitArgs("--hostname-override=builder")},
			want:  []outcome{aWarning(report.BakedHostname, inUnit)},
			says:  "--hostname-override=builder is baked in",
		},
		{
			name:  "a fixed name in two words",
			given: []edit{unitArgs("--hostname-override", "builder")},
			want:  []outcome{aWarning(report.BakedHostname, inUnit)},
		},
		{name: "an empty name", given: []edit{unitArgs("--hostname-override=")}},
		{name: "another flag", given: []edit{unitArgs("--v=2")}},
		{name: "kubeadm's name", given: []edit{kubeadmArgs("--hostname-override=builder")}},
		{
			name:  "kubeadm's name through a link",
			given: []edit{argsAt(inDropIn, "--hostname-override=builder"), dropInIsTheFlagsFile},
		},
		{
			name:  "a name that each start works out",
			given: []edit{unitArgs("--hostname-override=builder"), computed},
		},
		{name: "a node that has joined", given: []edit{unitArgs("--hostname-override=builder"), hasJoined}},
	})
}
