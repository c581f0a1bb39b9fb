package check

import (
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/inspect"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/report"
)

// rejectedFlags reports the flags that this kubelet does not take.
func rejectedFlags(s *inspect.Snapshot) []report.Finding {
	var findings []report.Finding
	for _, rejection := range s.Kubelet.Rejections {
		findings = append(findings, report.FlagRejected.Errorf(s.Command.Args[rejection.Flag.Index].Origin,
			"kubelet will not start with %s: %s.", rejection.Flag, rejection.Reason).
			Fixf("Remove or correct it. If kubeadm wrote it, do so in kubeletExtraArgs too."))
	}
	return findings
}
