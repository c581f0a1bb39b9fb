package check

import (
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/report"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/start"
)

// templateSwap finds swap that the template's own commands or mounts turn on.
func templateSwap(s *start.Snapshot) []report.Finding {
	turnedOn := s.Join.Swap
	isAllowed := s.Config.Unreadable != nil || s.Config.Effective.Meaning("failSwapOn") == "false"
	if turnedOn == nil || isAllowed || hooksMention(s, "swapoff") {
		return nil
	}
	isAllowedLater := s.Command.Settings().Has("fail-swap-on") &&
		hasStandIn(s, s.Command.Settings().Value("fail-swap-on"))
	return one(SwapOn.Warnf(turnedOn.Origin, "This turns swap on, and kubelet refuses to start with swap.").
		ErrorIf(turnedOn.Certain && !isAllowedLater).Stopping().
		Fixf("Remove it. To keep swap, set failSwapOn to false with a patch."))
}
