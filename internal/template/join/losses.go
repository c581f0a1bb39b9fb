package join

import (
	"strings"

	"github.com/kubeletsvc/packer-plugin-kubelet/internal/check"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/finding"
)

// lostPrograms finds the commands that put kubelet, kubeadm or the pool's runtime out of use before kubeadm runs.
func lostPrograms(m *machine) []finding.Finding {
	kubeadmPath, _ := check.Kubeadm(m.image)
	endpoint := m.start.Config.Effective.Meaning("containerRuntimeEndpoint")
	var findings []finding.Finding
	for _, loss := range m.Boot.Losses {
		// A runtime goes on running without its file, and a unit's dependencies may start it again.
		rule, file := finding.RuntimeAbsent, ""
		switch {
		case loss.Program == "kubelet":
			rule, file = finding.KubeletMissing, m.image.Kubelet.Path
		case loss.Program == "kubeadm":
			rule, file = finding.KubeadmMissing, kubeadmPath
		case !strings.Contains(endpoint, loss.Program):
			continue
		}
		findings = append(findings, rule.
			At(loss.At, "This command %s %s, which the join needs, and no later one is seen to undo that.",
				loss.How, loss.Program).
			CertainIf(file != "" && loss.File != "" && m.Boot.Files.Same(file, loss.File)).Stopping().
			Fixf("Remove the command, or undo it before kubeadm runs."))
	}
	return findings
}
