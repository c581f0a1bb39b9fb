package check

import (
	"slices"

	"github.com/kubeletsvc/packer-plugin-kubelet/internal/kubelet/ask"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/report"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/start"
)

// Startup says whether kubelet will accept what reaches it, given the findings of all checks.
func Startup(s *start.Snapshot, findings []report.Finding) report.Startup {
	stopping := slices.DeleteFunc(slices.Clone(findings), func(f report.Finding) bool { return !f.StopsKubelet })
	switch {
	case !s.Command.Known:
		return ""
	case slices.ContainsFunc(stopping, isError):
		return report.Refused
	case len(stopping) == 0 && s.Kubelet.Answer.Verdict == ask.Accepted:
		return report.Accepted
	}
	return report.NoKnownFault
}
