package check

import (
	"strings"
	"testing"

	"github.com/kubeletsvc/packer-plugin-kubelet/internal/base/testkit"
)

func TestKubeadmProgram(t *testing.T) {
	const kubeadm = "/usr/bin/kubeadm"
	// This header has a table of 257 segments, and the file ends before that does.
	cutShort := "\x7fELF\x02\x01" + strings.Repeat("\x01", 58)
	release := func(version string) testkit.Tree { return testkit.Tree{kubeadm: testkit.Kubelet(version)} }
	runMachineCases(t, kubeadmProgram, []machineCase{
		{name: "another patch release", files: release("v1.34.0")},
		{name: "missing", files: testkit.Tree{kubeadm: nil}, want: warnsAt(KubeadmMissing, "/usr/bin/kubelet")},
		{name: "removed after the join", files: testkit.Tree{kubeadm: nil}, joined: true},
		{name: "cut short", files: testkit.Tree{kubeadm: cutShort}, want: warnsAt(KubeadmMissing, kubeadm)},
		{name: "no version", files: testkit.Tree{kubeadm: testkit.Program}},
		{name: "a newer kubelet", files: release("v1.32.3"), want: warnsAt(VersionSkew, kubeadm), says: "v1.32.3"},
		{name: "kubelet three behind", version: "v1.31.4", files: release("v1.34.3")},
		{name: "kubelet four behind", version: "v1.30.3", files: release("v1.34.3"),
			want: warnsAt(VersionSkew, kubeadm)},
	})
}
