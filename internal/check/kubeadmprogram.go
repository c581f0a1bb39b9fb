package check

import (
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/base/pos"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/report"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/start"
)

// The codes for the kubeadm program.
const (
	KubeadmMissing report.Code = "kubeadm-missing"
	VersionSkew    report.Code = "version-skew"
)

// maxKubeletLag is how many minor releases kubelet may be behind kubeadm.
const maxKubeletLag = 3

func kubeadmProgram(s *start.Snapshot) []report.Finding {
	kubeadm := s.Machine.Kubeadm
	if kubeadm.Missing {
		isHidden := s.Machine.HasExtensions || kubeadm.PathUnknown
		if s.Joined || s.Kubelet.Version == "" || isHidden {
			return nil
		}
		return one(KubeadmMissing.Warnf(pos.Origin{File: s.Kubelet.Path},
			"There is no kubeadm beside kubelet or on PATH, so this machine cannot join a cluster.").
			Fixf("Install kubeadm %s.", s.Kubelet.Version))
	}
	if kubeadm.WhyIncomplete != "" && !s.Joined {
		return one(gap(s, KubeadmMissing.Warnf(pos.Origin{File: kubeadm.Path},
			"This kubeadm cannot be run, because %s.", kubeadm.WhyIncomplete).
			Fixf("Download it again, and compare its checksum.")))
	}
	// Before an upgrade, kubelet_path names a kubelet that is meant to be newer.
	if kubeadm.Version == "" || s.Kubelet.Asked != s.Kubelet.Path {
		return nil
	}
	describe := func(consequence string) report.Finding {
		return VersionSkew.Warnf(pos.Origin{File: kubeadm.Path},
			"kubelet is %s and kubeadm is %s. %s", s.Kubelet.Version, kubeadm.Version, consequence).
			Fixf("Install both from one minor release, and hold their packages at it.")
	}
	switch lag := kubeadm.Version.Minor() - s.Kubelet.Version.Minor(); {
	case lag < 0:
		return one(describe("kubeadm does not support a newer kubelet, and may write flags that it refuses."))
	case lag > maxKubeletLag && !s.Joined:
		return one(gap(s, describe("kubeadm refuses to join with a kubelet that is so much older.")))
	}
	return nil
}
