package check

import (
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/base/pos"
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

func kubeadmProgram(s *start.Start) []finding.Finding {
	path, version := Kubeadm(s)
	isNode := s.Joined && !s.Predicted
	program := finding.Program("kubeadm")
	if path == "" {
		isHidden := s.HasExtensions || len(s.Target.SearchPath) == 0
		if isNode || s.Kubelet.Version == "" || isHidden {
			return nil
		}
		return one(finding.KubeadmMissing.At(pos.Origin{File: s.Kubelet.Path},
			"There is no kubeadm beside kubelet or on PATH, so this machine cannot join a cluster.").
			Lacking(program).Pending().Fixf("Install kubeadm %s.", s.Kubelet.Version))
	}
	if s.Kubelet.Version == "" {
		return nil
	}
	if why := kubelet.WhyIncomplete(s.Target, path); why != "" && !isNode {
		return one(finding.KubeadmMissing.At(pos.Origin{File: path},
			"This kubeadm cannot be run, because %s.", why).
			About(program).Fixf("Download it again, and compare its checksum.").Pending())
	}
	// Before an upgrade, kubelet_path names a kubelet that is meant to be newer.
	if version == "" || s.Kubelet.Asked != s.Kubelet.Path {
		return nil
	}
	describe := func(consequence string) finding.Finding {
		return finding.VersionSkew.At(pos.Origin{File: path},
			"kubelet is %s and kubeadm is %s. %s", s.Kubelet.Version, version, consequence).
			About(program, finding.Program("kubelet")).
			Fixf("Install both from one minor release, and hold their packages at it.")
	}
	switch lag := version.Minor() - s.Kubelet.Version.Minor(); {
	case lag < 0:
		return one(describe("kubeadm does not support a newer kubelet, and may write flags that it refuses.").Possible())
	case lag > MaxKubeletLag && !isNode:
		return one(describe("kubeadm refuses to join with a kubelet that is so much older.").Pending())
	}
	return nil
}
