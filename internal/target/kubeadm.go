package target

// The files that kubeadm writes when a node joins. Files.Path adapts them to Windows.
const (
	FlagsFile           = "/var/lib/kubelet/kubeadm-flags.env"
	ConfigFile          = "/var/lib/kubelet/config.yaml"
	Kubeconfig          = "/etc/kubernetes/kubelet.conf"
	BootstrapKubeconfig = "/etc/kubernetes/bootstrap-kubelet.conf"
	CACertificate       = "/etc/kubernetes/pki/ca.crt"
)

// JoinFiles exist too when a join first starts kubelet.
var JoinFiles = []string{BootstrapKubeconfig, CACertificate}

// ProbeMark is in every substitute that a probe writes, the recorder included,
// so that a substitute is never mistaken for the real file.
const ProbeMark = "kubeletsvc-canary"

// Joined reports whether kubeadm has made this target a node.
func (t *Target) Joined() bool {
	isBootstrapping := t.Files.Exists(BootstrapKubeconfig) && !t.Files.Contains(BootstrapKubeconfig, ProbeMark)
	return isBootstrapping || t.Files.Exists(Kubeconfig)
}

// KubeadmArgs returns the arguments without which kubelet cannot join.
func (t *Target) KubeadmArgs() []string {
	return []string{
		"--bootstrap-kubeconfig=" + t.Files.Path(BootstrapKubeconfig),
		"--kubeconfig=" + t.Files.Path(Kubeconfig),
		"--config=" + t.Files.Path(ConfigFile),
	}
}
