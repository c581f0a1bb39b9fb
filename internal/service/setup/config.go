package setup

import (
	"cmp"
	"slices"

	"github.com/kubeletsvc/packer-plugin-kubelet/internal/kubelet/flags"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/kubelet/kubeletconfig"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/service/spec"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/target"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/target/resource"
)

// KubeletConfig returns the drop-in for kubelet_config, and the argument that
// makes kubelet read it. kubelet takes one --config-dir, so one in extra_args
// or among the present arguments is used.
func KubeletConfig(t *target.Target, s spec.Spec, present []string) (items []resource.Item, args []string, err error) {
	if !s.KubeletConfig.IsSet() {
		return nil, nil, nil
	}
	dir := flags.Meaning(s.ExtraArgs).Value("config-dir")
	if dir == "" {
		// The default is not beside config.yaml, because kubeadm reset empties that folder.
		dir = cmp.Or(flags.Meaning(present).Value("config-dir"), t.Files.Path("/etc/kubernetes/kubelet.conf.d"))
		args = []string{"--config-dir=" + dir}
	}
	content, err := s.KubeletConfig.DropIn()
	return []resource.Item{resource.File{
		Path:    t.Files.Path(dir, kubeletconfig.DropInName),
		Content: content,
		Mode:    0o644,
		Secret:  slices.Contains(s.KubeletConfig.Names(), "staticPodURLHeader"),
	}}, args, err
}
