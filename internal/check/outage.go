package check

import (
	"strings"

	"github.com/kubeletsvc/packer-plugin-kubelet/internal/report"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/start"
)

// KubeletDown is the code for a joined node without a working kubelet.
const KubeletDown report.Code = "kubelet-down"

// outage reports a joined node whose kubelet is crash-looping or stopped.
func outage(s *start.Snapshot) []report.Finding {
	down := s.Outage
	if down == nil {
		return nil
	}
	state := "is not running"
	if down.Retrying {
		state = "does not stay up"
	}
	finding := KubeletDown.Errorf(s.Service.Today.Origin, "This node has joined a cluster, but kubelet %s.", state).
		Fixf("Start the service, and read its log if it stops again.")
	// A crash loop shows that kubelet stops, even where its log cannot be read.
	finding.StopsKubelet = down.Retrying
	if down.Complaint != "" && (down.Retrying || down.Failed) {
		finding.Message += " Its last complaint: " + strings.TrimSuffix(down.Complaint, ".") + "."
		finding = finding.Stopping().Fixf("Correct what it names, and restart kubelet.")
	}
	if s.Installing {
		// An install never starts kubelet, and must not be undone when it is the very repair that is needed.
		finding = finding.ErrorIf(false).Fixf("Restart kubelet, and verify again.")
	}
	return one(finding)
}
