package check

import (
	"slices"

	"github.com/kubeletsvc/packer-plugin-kubelet/internal/report"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/start"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/template/kubeadm"
)

// ClusterVersion means that the image's kubelet or kubeadm does not suit the version that the template gives.
const ClusterVersion report.Code = "cluster-version"

// clusterVersion applies Kubernetes' version skew policy.
func clusterVersion(s *start.Snapshot) []report.Finding {
	object := s.Join.Object
	controlPlane := object.ControlPlaneVersion
	if s.Join.Role != kubeadm.Worker {
		controlPlane = object.Version
	}
	const fix = "Use an image with Kubernetes 1.%d, or correct the version."
	cluster := start.KnownVersion(controlPlane)
	kubeletMinor := s.Kubelet.Version.Minor()
	kubeadmMinor := s.Machine.Kubeadm.Version.Minor()
	describe := func(fault string) report.Finding {
		return ClusterVersion.Errorf(controlPlane.Origin,
			"The control plane is %s, and the image's %s.", cluster, fault).
			Fixf(fix, cluster.Minor())
	}
	switch {
	case kubeletMinor == 0:
		return nil
	case cluster == "":
	case kubeletMinor > cluster.Minor():
		return one(describe("kubelet " + string(s.Kubelet.Version) + " must not be newer"))
	case kubeletMinor < cluster.Minor()-maxKubeletLag:
		return one(describe("kubelet " + string(s.Kubelet.Version) + " is over three minor releases older"))
	case kubeadmMinor > cluster.Minor()+1:
		finding := describe("kubeadm " + string(s.Machine.Kubeadm.Version) + " is over one minor release newer")
		return one(finding.ErrorIf(s.Join.Role != kubeadm.Worker))
	case kubeadmMinor != 0 && kubeadmMinor < cluster.Minor() && s.Join.Role != kubeadm.Worker:
		finding := describe("kubeadm " + string(s.Machine.Kubeadm.Version) + " is too old to support it")
		return one(finding.ErrorIf(false))
	}
	var findings []report.Finding
	for _, written := range slices.Concat([]kubeadm.Version{object.Version}, object.OtherVersions) {
		if wanted := start.KnownVersion(written); wanted != "" && wanted.Minor() != kubeletMinor {
			findings = append(findings, ClusterVersion.Warnf(written.Origin,
				"These machines are meant to run %s, but the image's kubelet is %s.", wanted, s.Kubelet.Version).
				Fixf(fix, wanted.Minor()))
		}
	}
	return findings
}
