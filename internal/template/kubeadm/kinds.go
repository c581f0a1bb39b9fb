package kubeadm

import (
	"fmt"
	"slices"
	"strings"

	"github.com/kubeletsvc/packer-plugin-kubelet/internal/base/text"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/base/yamltree"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/template/placeholder"
)

// kindsOfGroup lists the kinds that a prediction reads. Providers add kinds of their own to Cluster API's groups, so
// only a near miss of one of these is a mistake.
var kindsOfGroup = map[string][]string{
	"bootstrap.cluster.x-k8s.io":    {"KubeadmConfig", "KubeadmConfigTemplate"},
	"controlplane.cluster.x-k8s.io": {"KubeadmControlPlane", "KubeadmControlPlaneTemplate"},
	"cluster.x-k8s.io": {
		"Cluster", "ClusterClass", "Machine", "MachineDeployment", "MachinePool", "MachineSet",
	},
	"kubeadm.k8s.io":        {"InitConfiguration", "JoinConfiguration", "ClusterConfiguration"},
	"kubelet.config.k8s.io": {"KubeletConfiguration"},
}

// checkKind refuses an object that would otherwise be passed over because of a typing mistake.
func checkKind(object *yamltree.Node) error {
	group, _, _ := strings.Cut(object.Str("apiVersion"), "/")
	kinds := kindsOfGroup[group]
	kind := object.Str("kind")
	if kinds == nil || slices.Contains(kinds, kind) || placeholder.In(kind) {
		return nil
	}
	if kind == "" {
		return fmt.Errorf("%s: this object of %s has no kind", object.At("apiVersion"), group)
	}
	if meant := text.Closest(kind, kinds); meant != "" {
		return fmt.Errorf("%s: %s has no kind %s; write %s", object.At("kind"), group, kind, meant)
	}
	return nil
}
