package check

import (
	"testing"

	"github.com/kubeletsvc/packer-plugin-kubelet/internal/base/testkit"
)

func TestJoinNotes(t *testing.T) {
	const discards = "joinConfiguration: {nodeRegistration: {kubeletExtraArgs: {register-with-taints: a:NoSchedule}"
	runJoinCases(t, []joinCase{
		{
			name: "a taint is discarded", spec: discards + ", taints: [{key: gpu, effect: NoSchedule}]}}",
			want: append(warnsAt(TaintsDiscarded, line5), failsAt(TaintsDiscarded, line5)...), says: "gpu",
		},
		{name: "only Cluster API's is", spec: discards + "}}", want: warnsAt(TaintsDiscarded, line5)},
		{name: "misplaced arguments", spec: "kubeletExtraArgs: {v: '2'}", want: warnsAt(FieldIgnored, line5)},
		{name: "a patch that applies", spec: patchOf("maxPods: 5")},
		{
			name: "no folder is named", spec: fileOf("/p/kubeletconfiguration.yaml", "{}"),
			want: warnsAt(PatchIgnored, line5),
		},
		{
			name: "no such folder", spec: "joinConfiguration: {patches: {directory: /p}}",
			want: failsAt(PatchInvalid, line5),
		},
		{name: "a number for a string", spec: extraArgsOf("v: 2"), want: failsAt(TemplateInvalid, line5)},
		{
			name: "kube-proxy", spec: fileOf("/a", "kind: KubeProxyConfiguration"),
			want: warnsAt(KubeProxyIgnored, line5),
		},
		{
			name: "a folder in a file's place", image: machineCase{files: testkit.Tree{"/a/b": ""}},
			spec: fileOf("/a", "x"),
			want: warnsAt(JoinIncomplete, line5),
		},
		{
			name: "a ClusterClass patches the object",
			more: `apiVersion: cluster.x-k8s.io/v1beta1
kind: ClusterClass
metadata: {name: c}
spec:
  workers: {machineDeployments: [{class: a, template: {bootstrap: {ref: {kind: KubeadmConfigTemplate, name: x}}}}]}
  patches: [{name: p, external: {generateExtension: e}}]
---
apiVersion: bootstrap.cluster.x-k8s.io/v1beta1
kind: KubeadmConfigTemplate
metadata: {name: x}
spec: {template: {spec: {}}}`,
			want: warnsAt(ClassPatches, "t.yaml:12"), says: "kubectl get",
		},
	})
}
