package check

import (
	"strings"

	"github.com/kubeletsvc/packer-plugin-kubelet/internal/finding"
)

// outage reports a joined node whose kubelet is crash-looping or stopped.
func outage(p *pass) {
	down := p.Outage
	if down == nil {
		return
	}
	state := "is not running"
	if down.Retrying {
		state = "does not stay up"
	}
	fault := finding.KubeletDown.At(p.Service.Today.Origin, "This node has joined a cluster, but kubelet %s.", state).
		Observed().Fixf("Start the service, and read its log if it stops again.")
	// A crash loop shows that kubelet stops, even where its log cannot be read.
	fault.StopsKubelet = down.Retrying
	if down.Complaint != "" && (down.Retrying || down.Failed) {
		fault.Message = fault.Message.Then("Its last complaint: %s.", strings.TrimSuffix(down.Complaint, "."))
		fault = fault.Stopping().Fixf("Correct what it names, and restart kubelet.")
	}
	if p.Installing {
		// An install never starts kubelet, and must not be undone when it is the very repair that is needed.
		fault = fault.Possible().Fixf("Restart kubelet, and verify again.")
	}
	p.add(fault)
}
