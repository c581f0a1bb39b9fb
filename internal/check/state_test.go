package check

import (
	"testing"

	"github.com/kubeletsvc/packer-plugin-kubelet/internal/base/testkit"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/target"
)

func TestStaleState(t *testing.T) {
	const certificate = "/var/lib/kubelet/pki/kubelet-client-current.pem"
	runMachineCases(t, staleState, []machineCase{
		{name: "a clean image"},
		{name: "a node", joined: true, files: testkit.Tree{certificate: machinePEM, target.CACertificate: machinePEM}},
		{name: "a kubeconfig", files: testkit.Tree{target.Kubeconfig: ""},
			want: warnsAt(StaleState, target.Kubeconfig)},
		{name: "a certificate", files: testkit.Tree{certificate: machinePEM}, want: warnsAt(StaleState, certificate)},
		{name: "a probe's substitute", files: testkit.Tree{target.CACertificate: target.ProbeMark}},
		{name: "a flags file to test with", files: testkit.Tree{target.FlagsFile: "KUBELET_KUBEADM_ARGS=--v=2"}},
		{name: "kubeadm's flags file",
			files: testkit.Tree{target.FlagsFile: "KUBELET_KUBEADM_ARGS=--container-runtime-endpoint=unix:///a"},
			want:  warnsAt(StaleState, target.FlagsFile)},
	})
}

func TestCheckpoints(t *testing.T) {
	const cpu = "/var/lib/kubelet/cpu_manager_state"
	const memory = "/data/memory_manager_state"
	defaults := testkit.Tree{
		cpu:                                     `{"policyName":"none"}`,
		"/var/lib/kubelet/memory_manager_state": `{"policyName":"None"}`,
	}
	runMachineCases(t, checkpoints, []machineCase{
		{name: "the same policies", joined: true, files: defaults},
		{name: "another policy on a node", joined: true, files: defaults, config: "cpuManagerPolicy: static",
			want: failsAt(CheckpointPolicy, cpu)},
		{name: "a hook deletes it", joined: true, files: defaults, config: "cpuManagerPolicy: static",
			hook: "rm -f " + cpu, want: warnsAt(CheckpointPolicy, cpu)},
		{name: "as kubelet 1.34 wrote it", joined: true,
			files: testkit.Tree{cpu: `{"policyName":"none","defaultCpuSet":"","checksum":1353318690}`}},
		{name: "under the static policy", joined: true, config: "cpuManagerPolicy: static",
			files: testkit.Tree{cpu: `{"policyName":"static","defaultCpuSet":"0-63","checksum":1058907510}`}},
		{name: "a wrong checksum", joined: true, want: failsAt(CheckpointCorrupt, cpu),
			files: testkit.Tree{cpu: `{"policyName":"none","defaultCpuSet":"","checksum":1}`}},
		{name: "an empty file", joined: true, files: testkit.Tree{cpu: ""}, want: failsAt(CheckpointCorrupt, cpu)},
		{name: "another root folder", args: "--root-dir=/data", files: testkit.Tree{memory: `{"policyName":"Static"}`},
			want: warnsAt(CheckpointPolicy, memory)},
	})
}
