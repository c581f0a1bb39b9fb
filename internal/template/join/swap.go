package join

import (
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/finding"
)

// templateSwap finds swap that the template's own commands or mounts turn on.
func templateSwap(m *machine) []finding.Finding {
	turnedOn := m.Swap
	isAllowed := m.start.Config.Unreadable != nil || m.start.Config.Effective.Meaning("failSwapOn") == "false"
	if turnedOn == nil || isAllowed {
		return nil
	}
	isAllowedLater := m.start.Command.Settings().Has("fail-swap-on") &&
		m.hasStandIn(m.start.Command.Settings().Value("fail-swap-on"))
	return one(finding.SwapOn.At(turnedOn.Origin, "This turns swap on, and kubelet refuses to start with swap.").
		About(finding.Swap).Lacking(finding.Field("failSwapOn")).
		CertainIf(turnedOn.Certain && !isAllowedLater).Stopping().
		Fixf("Remove it. To keep swap, set failSwapOn to false with a patch."))
}
