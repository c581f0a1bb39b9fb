package check

import (
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/finding"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/kubelet"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/start"
)

// MaxKubeletLag is how many minor releases kubelet may be behind kubeadm.
const MaxKubeletLag = 3

// Kubeadm finds the kubeadm beside kubelet or on the search path. Either result may be empty.
func Kubeadm(s *start.Start) (path string, version kubelet.Version) {
	path = s.Target.FindProgram("kubeadm", s.Paths.Dir(s.Kubelet.Path), s.Options.InstallPath)
	if s.Kubelet.IsSupposed {
		return path, s.Kubelet.Version // A new release brings both programs.
	}
	if path != "" && s.Kubelet.Version != "" {
		version = s.VersionOf(path)
	}
	return path, version
}

// kubeadmProgram finds a kubeadm that is missing or broken, or that does not go with this kubelet.
func kubeadmProgram(p *pass) {
	path, version := Kubeadm(p.Start)
	if p.Kubelet.Version == "" {
		return
	}
	isNode := p.Joined && !p.Predicted
	kubeadm := finding.Program("kubeadm")
	if path == "" {
		if isHidden := p.HasExtensions || len(p.Target.SearchPath) == 0; !isNode && !isHidden {
			p.add(finding.KubeadmMissing.In(p.Kubelet.Path,
				"There is no kubeadm beside kubelet or on PATH, so this machine cannot join a cluster.").
				Lacking(kubeadm).Pending().Fixf("Install kubeadm %s.", p.Kubelet.Version))
		}
		return
	}
	skew := func(consequence string) finding.Finding {
		return finding.VersionSkew.In(path, "kubelet is %s and kubeadm is %s. %s", p.Kubelet.Version, version, consequence).
			About(kubeadm, finding.Program("kubelet")).
			Fixf("Install both from one minor release, and hold their packages at it.")
	}
	switch why := kubelet.WhyIncomplete(p.Target, path); {
	case why != "" && !isNode:
		p.add(finding.KubeadmMissing.In(path, "This kubeadm cannot be run, because %s.", why).
			About(kubeadm).Pending().Fixf("Download it again, and compare its checksum."))
	case version == "" || p.Kubelet.Asked != p.Kubelet.Path:
		// Before an upgrade, kubelet_path names a kubelet that is meant to be newer.
	case version.Minor() < p.minor:
		p.add(skew("kubeadm does not support a newer kubelet, and may write flags that it refuses.").Possible())
	case version.Minor() > p.minor+MaxKubeletLag && !isNode:
		p.add(skew("kubeadm refuses to join with a kubelet that is so much older.").Pending())
	}
}
