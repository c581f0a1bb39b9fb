package join

import (
	"slices"

	"github.com/kubeletsvc/packer-plugin-kubelet/internal/finding"
)

const fillItIn = "To have it checked too, give the template with that value written out."

// notes reports what shows on kubeadm's side of a join, before kubelet is started.
func notes(m *machine) []finding.Finding {
	findings := slices.Clone(m.Findings)
	for _, file := range m.Files {
		if file.Unknown && (m.definesService(m.start, file.Path) || m.configures(file.Path)) {
			findings = append(findings, finding.JoinIncomplete.At(file.Origin,
				"kubelet's start depends on %s, whose content is not known.", file.Path).Fixf(fillItIn))
		}
	}
	return findings
}
