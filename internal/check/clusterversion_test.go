package check

import (
	"testing"

	"github.com/kubeletsvc/packer-plugin-kubelet/internal/base/testkit"
)

func TestClusterVersion(t *testing.T) {
	const atVersion = "t.yaml:7"
	controlPlane := func(version string) string {
		return "{apiVersion: controlplane.cluster.x-k8s.io/v1beta1, kind: KubeadmControlPlane, metadata: {name: c}, " +
			"spec: {version: '" + version + "', kubeadmConfigSpec: {}}}"
	}
	newerKubeadm := machineCase{files: testkit.Tree{"/usr/bin/kubeadm": testkit.Kubelet("v1.36.0")}}
	runJoinCases(t, []joinCase{
		{name: "another patch release", more: controlPlane("v1.34.0")},
		{name: "not filled in", more: controlPlane("${VERSION}")},
		{
			name: "kubelet is newer", more: controlPlane("v1.33.4"),
			want: failsAt(ClusterVersion, atVersion), says: "newer",
		},
		{name: "a little older", more: controlPlane("1.35.0"), want: warnsAt(ClusterVersion, atVersion)},
		{
			name: "far older", more: controlPlane("v1.38.0"),
			want: failsAt(ClusterVersion, atVersion), says: "over three",
		},
		{
			name: "kubeadm is far newer", image: newerKubeadm, more: controlPlane("v1.34.3"),
			want: failsAt(ClusterVersion, atVersion),
		},
	})
}
