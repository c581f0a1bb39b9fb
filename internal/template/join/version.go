package join

import (
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/check"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/finding"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/kubelet"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/template/kubeadm"
)

// clusterVersion applies Kubernetes' version skew policy.
func clusterVersion(m *machine) []finding.Finding {
	object := m.object
	controlPlane := object.ControlPlaneVersion
	if m.role != kubeadm.Worker {
		controlPlane = object.Version()
	}
	const fix = "Use an image with Kubernetes 1.%d, or correct the version."
	cluster := kubeadm.Release(controlPlane)
	kubeletMinor := m.start.Kubelet.Version.Minor()
	_, kubeadmVersion := check.Kubeadm(m.start)
	kubeadmMinor := kubeadmVersion.Minor()
	describe := func(program string, version kubelet.Version, fault string) finding.Finding {
		return finding.ClusterVersion.At(controlPlane.Origin,
			"The control plane is %s, and the image's %s %s %s.", cluster, program, version, fault).
			About(finding.Program("kubelet"), finding.Program("kubeadm")).Fixf(fix, cluster.Minor())
	}
	switch {
	case kubeletMinor == 0:
		return nil
	case cluster == "":
	case kubeletMinor > cluster.Minor():
		return one(describe("kubelet", m.start.Kubelet.Version, "must not be newer"))
	case kubeletMinor < cluster.Minor()-check.MaxKubeletLag:
		return one(describe("kubelet", m.start.Kubelet.Version, "is over three minor releases older"))
	case kubeadmMinor > cluster.Minor()+1:
		return one(describe("kubeadm", kubeadmVersion, "is over one minor release newer").CertainIf(m.role != kubeadm.Worker))
	case kubeadmMinor != 0 && kubeadmMinor < cluster.Minor() && m.role != kubeadm.Worker:
		return one(describe("kubeadm", kubeadmVersion, "is too old to support it").Possible())
	}
	var findings []finding.Finding
	for _, written := range object.Versions {
		if wanted := kubeadm.Release(written); wanted != "" && wanted.Minor() != kubeletMinor {
			findings = append(findings, finding.ClusterVersion.At(written.Origin,
				"These machines are meant to run %s, but the image's kubelet is %s.", wanted, m.start.Kubelet.Version).
				Possible().Fixf(fix, wanted.Minor()))
		}
	}
	return findings
}
