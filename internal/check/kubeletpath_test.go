package check

import (
	"testing"

	"github.com/kubeletsvc/packer-plugin-kubelet/internal/base/pos"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/report"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/start"
)

func TestKubeletPath(t *testing.T) {
	names := func(option, asked string) edit {
		return func(s *start.Snapshot) {
			s.Options.KubeletPath = option
			s.Kubelet.Asked = asked
		}
	}
	noKubelets := func(s *start.Snapshot) { s.Service.Kubelets = nil }
	runSnapshotCases(t, kubeletPath, []snapshotCase{
		{name: "the option is not set"},
		{name: "it names the service's kubelet", given: []edit{names("/bin/kubelet", "/usr/bin/kubelet")}},
		{
			name:  "it names another kubelet",
			given: []edit{names("/opt/kubelet", "/opt/kubelet")},
			want:  []outcome{aWarning(report.KubeletPathUnused, inUnit)},
			says:  "runs /usr/bin/kubelet. Its command line was checked against /opt/kubelet",
		},
		{
			name:  "the service's kubelet is not known",
			given: []edit{names("/opt/kubelet", "/opt/kubelet"), noKubelets},
		},
		{
			name:  "it names no program",
			given: []edit{names("/gone", "")},
			want:  []outcome{anError(report.KubeletMissing, pos.Origin{File: "/gone"})},
		},
	})
}

func TestBrokenKubelet(t *testing.T) {
	isBroken := func(s *start.Snapshot) { s.Kubelet.WhyBroken = "it crashes" }
	runSnapshotCases(t, brokenKubelet, []snapshotCase{
		{name: "it runs"},
		{
			name:  "it does not",
			given: []edit{isBroken},
			want:  []outcome{anError(report.KubeletMissing, pos.Origin{File: "/usr/bin/kubelet"})},
			says:  "because it crashes.",
		},
	})
}
