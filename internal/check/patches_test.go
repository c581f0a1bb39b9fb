package check

import (
	"testing"

	"github.com/kubeletsvc/packer-plugin-kubelet/internal/base/testkit"
)

func TestOverriddenPatches(t *testing.T) {
	lost := failsAt(PatchOverridden, line5)
	dropIn := machineCase{args: "--config-dir=/d", files: testkit.Tree{"/d/a.conf": dropInHeader + "maxPods: 9"}}
	otherFile := machineCase{args: "--config=/c", files: testkit.Tree{"/c": dropInHeader}}
	runJoinCases(t, []joinCase{
		{
			name: "by a flag", image: machineCase{args: "--max-pods=9"}, spec: patchOf("maxPods: 5"),
			want: lost, says: atArgs,
		},
		{name: "with the same value", image: machineCase{args: "--max-pods=5"}, spec: patchOf("maxPods: 5")},
		{name: "by a drop-in", image: dropIn, spec: patchOf("maxPods: 5"), want: lost, says: "/d/a.conf:3"},
		{name: "another field", image: dropIn, spec: patchOf("podsPerCore: 5")},
		{
			name: "a flag replaces the map", image: machineCase{args: "--kube-reserved=cpu=1"},
			spec: patchOf("kubeReserved: {memory: 1Gi}"), want: lost,
		},
		{name: "kubelet reads another file", image: otherFile, spec: patchOf("maxPods: 5"), want: lost},
		{
			name: "by the template itself",
			spec: fileOf("/p/kubeletconfiguration.yaml", "maxPods: 5") +
				"joinConfiguration: {patches: {directory: /p}, nodeRegistration: {kubeletExtraArgs: {max-pods: '9'}}}",
			want: warnsAt(PatchOverridden, line5), says: line6,
		},
	})
}
