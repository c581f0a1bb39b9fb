package check

import (
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/kubeletsvc/packer-plugin-kubelet/internal/kubelet"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/kubelet/flags"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/kubelet/kubeletconfig"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/report"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/start"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/target"
)

func TestWindowsFlags(t *testing.T) {
	const (
		noCgroups    = "--cgroups-per-qos=false"
		noEnforcing  = "--enforce-node-allocatable="
		noResolvConf = "--resolv-conf="
	)
	noFiles := target.Folder(target.Windows, t.TempDir()).Files
	with := func(version kubelet.Version, args ...string) edit {
		config, err := kubeletconfig.Load(noFiles, flags.Words(inUnit, args...))
		require.NoError(t, err)
		return func(s *start.Snapshot) {
			s.Kubelet.Version = version
			s.Config.Node = config
		}
	}
	unreadable := func(s *start.Snapshot) { s.Config.Unreadable = &kubeletconfig.FileError{} }
	runSnapshotCases(t, windowsFlags, []snapshotCase{
		{name: "all three are set", given: []edit{with("v1.30.0", noCgroups, noEnforcing, noResolvConf)}},
		{
			name:  "enforcing is none",
			given: []edit{with("v1.30.0", noCgroups, "--enforce-node-allocatable=none", noResolvConf)},
		},
		{
			name:  "none is set, and kubelet only warns",
			given: []edit{with("v1.31.0")},
			want:  []outcome{aWarning(report.WindowsFlagMissing, inUnit)},
			says:  "needs --cgroups-per-qos=false --enforce-node-allocatable= --resolv-conf=.",
		},
		{
			name:  "none is set, and kubelet refuses",
			given: []edit{with("v1.30.9")},
			want:  []outcome{anError(report.WindowsFlagMissing, inUnit)},
		},
		{
			name:  "none is set, and the version is not known",
			given: []edit{with("")},
			want:  []outcome{aWarning(report.WindowsFlagMissing, inUnit)},
		},
		{
			name:  "enforcing without cgroups",
			given: []edit{with("v1.34.3", noCgroups, noResolvConf)},
			want:  []outcome{anError(report.WindowsFlagMissing, inUnit)},
			says:  "needs --enforce-node-allocatable=.",
		},
		{
			name:  "only the resolver's file is left",
			given: []edit{with("v1.30.0", noCgroups, noEnforcing)},
			want:  []outcome{aWarning(report.WindowsFlagMissing, inUnit)},
			says:  "needs --resolv-conf=.",
		},
		{name: "the configuration is unreadable", given: []edit{with("v1.30.0"), unreadable}},
	})
}
