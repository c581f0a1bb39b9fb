package check

import (
	"strings"

	"github.com/kubeletsvc/packer-plugin-kubelet/internal/finding"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/start"
)

// outage reports a joined node whose kubelet is crash-looping or stopped.
func outage(s *start.Start) []finding.Finding {
	down := s.Outage
	if down == nil {
		return nil
	}
	state := "is not running"
	if down.Retrying {
		state = "does not stay up"
	}
	fault := finding.KubeletDown.At(s.Service.Today.Origin, "This node has joined a cluster, but kubelet %s.", state).
		Observed().Fixf("Start the service, and read its log if it stops again.")
	// A crash loop shows that kubelet stops, even where its log cannot be read.
	fault.StopsKubelet = down.Retrying
	if down.Complaint != "" && (down.Retrying || down.Failed) {
		fault.Message = fault.Message.Then("Its last complaint: %s.", strings.TrimSuffix(down.Complaint, "."))
		fault = fault.Stopping().Fixf("Correct what it names, and restart kubelet.")
	}
	if s.Installing {
		// An install never starts kubelet, and must not be undone when it is the very repair that is needed.
		fault = fault.Possible().Fixf("Restart kubelet, and verify again.")
	}
	return one(fault)
}
