package check

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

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

func TestOnlyAFittingCommandExcusesAnExtraArgument(t *testing.T) {
	for _, command := range []string{
		"apt-get update", "sort /etc/hosts", "localectl set-locale C", "mount -a", "netplan apply", "unheard-of",
		"mkdir -p $DIR /run/kubeadm", "systemctl disable kubelet", "touch /etc/default/kubelet", "kubeadm version",
		"sed -i s/extraArgs/other/ /run/kubeadm/kubeadm.yaml",
	} {
		for _, fault := range []string{"container-runtime: remote", "feature-gates: Gone=true", "root-dir: /a b"} {
			spec := "preKubeadmCommands: [" + command + "]\n" + extraArgsOf(fault)
			assert.Equal(t, report.Refused, joinCase{spec: spec}.judge(t).Startup, spec)
		}
	}
	for command, fault := range map[string]string{
		"sed -i /runtime/d /run/kubeadm/a": "container-runtime: remote",
		"sed -i 12d /run/kubeadm/a":        "container-runtime: remote",
		"apt-get install kubelet":          "container-runtime: remote",
		"touch /etc/default/kubelet":       "image-gc-high-threshold: '70'",
	} {
		machine := joinCase{spec: "preKubeadmCommands: [" + command + "]\n" + extraArgsOf(fault)}.judge(t)
		assert.Contains(t, fmt.Sprint(machine.Findings), Excuse, command)
	}
}

func TestFewCommandsAreNamed(t *testing.T) {
	machine := joinCase{spec: "preKubeadmCommands: [unheard-of, /a.sh, /b.sh, /c.sh, /d.sh]"}.judge(t)
	require.Len(t, machine.Findings, 3)
	assert.Contains(t, machine.Findings[0].Message, "a.sh may change anything")
	assert.Contains(t, machine.Findings[2].Message, "2 more")
}
