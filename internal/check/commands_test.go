package check

import (
	"testing"

	"github.com/kubeletsvc/packer-plugin-kubelet/internal/report"
)

func TestCommands(t *testing.T) {
	needsFile := "\n" + extraArgsOf("client-ca-file: /etc/ca")
	removedFlag := "\n" + extraArgsOf("network-plugin: cni")
	named := warnsAt(CommandUnjudged, line5)
	runJoinCases(t, []joinCase{
		{
			name: "a harmless one", spec: "preKubeadmCommands: [hostname x]" + needsFile,
			want: failsAt(FileMissing, line6),
		},
		{
			name: "one writes the file", spec: "preKubeadmCommands: [echo hunter2 > /etc/ca]" + needsFile,
			want: warnsAt(FileMissing, line6), says: "in preKubeadmCommands (t.yaml:5) may put this right",
		},
		{
			name: "one writes another", spec: "preKubeadmCommands: [touch /etc/b]" + needsFile,
			want: failsAt(FileMissing, line6),
		},
		{name: "too late", spec: "postKubeadmCommands: [touch /etc/ca]" + needsFile, want: failsAt(FileMissing, line6)},
		{
			name: "an unknown script", spec: "preKubeadmCommands: [/opt/setup.sh]" + removedFlag,
			want: append(warnsAt(report.FlagRejected, line6), named...), says: "setup.sh",
		},
		{
			name: "swapoff cannot mend a flag", spec: "preKubeadmCommands: [swapoff -a]" + removedFlag,
			want: failsAt(report.FlagRejected, line6),
		},
		{
			name: "nor can further flags", spec: "preKubeadmCommands: [touch /etc/default/kubelet]" + removedFlag,
			want: append(failsAt(report.FlagRejected, line6), named...),
		},
		{
			name: "but an edit of kubeadm's file can", spec: "preKubeadmCommands: [touch /run/kubeadm/a]" + removedFlag,
			want: append(warnsAt(report.FlagRejected, line6), named...),
		},
		{
			name: "enabling kubelet cannot mend the wiring",
			spec: "preKubeadmCommands: [systemctl enable kubelet]\n" + fileOf(siteDropIn, unwiring),
			want: append(failsAt(report.FlagsLost, line6), named...), verdict: report.NotWired,
		},
		{
			name: "one may mend the wiring",
			spec: "preKubeadmCommands: [rm " + siteDropIn + "]\n" + fileOf(siteDropIn, unwiring),
			want: append(warnsAt(report.FlagsLost, line6), named...), verdict: report.Unknown,
		},
	})
}
