package check

import (
	"slices"

	"github.com/kubeletsvc/packer-plugin-kubelet/internal/report"
)

// WarnAgainstRestart amends the advice to restart a working kubelet, if another finding shows that it may then stop.
func WarnAgainstRestart(findings []report.Finding) {
	if !slices.ContainsFunc(findings, func(f report.Finding) bool { return f.StopsKubelet }) {
		return
	}
	for i, finding := range findings {
		if finding.Code == report.ProcessStale || finding.Code == report.ProcessLacksFlags {
			findings[i].Fix = "First correct the other findings, or kubelet may not come back. " + finding.Fix
		}
	}
}
