package guest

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

// ProbeMark is in every file that a probe puts in another's place, the recorder
// included, so that none is taken for the real one.
const ProbeMark = "kubeletsvc-canary"

// Joined reports whether kubeadm has made this guest a node.
func (g *Guest) Joined() bool {
	return g.Files.Exists(Kubeconfig) || g.Files.Exists(BootstrapKubeconfig) && !g.Files.Contains(BootstrapKubeconfig, ProbeMark)
}

// KubeadmArgs returns the arguments without which kubelet cannot join.
func (g *Guest) KubeadmArgs() []string {
	return []string{
		"--bootstrap-kubeconfig=" + g.Files.Path(BootstrapKubeconfig),
		"--kubeconfig=" + g.Files.Path(Kubeconfig),
		"--config=" + g.Files.Path(ConfigFile),
	}
}
