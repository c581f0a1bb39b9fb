package join

import (
	"strings"

	"github.com/kubeletsvc/packer-plugin-kubelet/internal/check"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/finding"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/target"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/template/kubeadm"
)

// leftovers finds the files of an earlier join, at which kubeadm's preflight checks stop.
func leftovers(m *machine) []finding.Finding {
	// kubeadm init does not look for them. A node has them by right, and only stands in for its image.
	if m.role == kubeadm.FirstControlPlane || m.image.IsFinal {
		return nil
	}
	names := []string{target.Kubeconfig, target.BootstrapKubeconfig}
	if m.role == kubeadm.Worker {
		names = append(names, target.CACertificate)
	}
	var findings []finding.Finding
	for _, name := range names {
		if m.Boot.Files.Exists(name) && !m.IgnoresPreflight("FileAvailable-"+strings.ReplaceAll(name, "/", "-")) {
			findings = append(findings, check.LeftoverOfJoin(m.start.Paths.Path(name)))
		}
	}
	return findings
}
