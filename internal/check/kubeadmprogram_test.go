package check

import (
	"testing"

	"github.com/kubeletsvc/packer-plugin-kubelet/internal/testkit"
)

func TestKubeadmProgram(t *testing.T) {
	const kubeadm = "/usr/bin/kubeadm"
	release := func(version string) testkit.Tree { return testkit.Tree{kubeadm: testkit.Kubelet(version)} }
	runMachineCases(t, kubeadmProgram, []machineCase{
		{name: "another patch release", files: release("v1.34.0")},
		{name: "missing", files: testkit.Tree{kubeadm: nil}, want: warnsAt(KubeadmMissing, "/usr/bin/kubelet")},
		{name: "removed after the join", files: testkit.Tree{kubeadm: nil}, joined: true},
		{name: "no version", files: testkit.Tree{kubeadm: testkit.Program}},
		{name: "a newer kubelet", files: release("v1.32.3"), want: warnsAt(VersionSkew, kubeadm), says: "v1.32.3"},
		{name: "kubelet three behind", version: "v1.31.4", files: release("v1.34.3")},
		{name: "kubelet four behind", version: "v1.30.3", files: release("v1.34.3"),
			want: warnsAt(VersionSkew, kubeadm)},
	})
}
