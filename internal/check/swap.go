package check

import (
	"strings"

	"github.com/kubeletsvc/packer-plugin-kubelet/internal/base/pos"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/base/quote"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/report"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/start"
)

// SwapOn means that swap is on, or comes on at boot, and kubelet is set to refuse that.
const SwapOn report.Code = "swap-on"

func swap(s *start.Snapshot) []report.Finding {
	if s.Config.Unreadable != nil || s.Config.Effective.Meaning("failSwapOn") == "false" || hooksMention(s, "swapoff") {
		return nil
	}
	const allow = "To keep swap, set failSwapOn to false."
	var findings []report.Finding
	if active := s.Machine.Swap.Active; len(active) > 0 {
		finding := SwapOn.Warnf(pos.Origin{File: "/proc/swaps"},
			"Swap is on (%s), and kubelet refuses to start with swap.", strings.Join(active, ", ")).
			Fixf("Run swapoff -a. %s", allow)
		findings = append(findings, gap(s, finding.Stopping()))
	}
	for _, source := range s.Machine.Swap.AtBoot {
		remedy := "Remove the line."
		if source.Unit != "" {
			remedy = "Run systemctl mask " + quote.Shell(source.Unit) + "."
		}
		finding := SwapOn.Warnf(source.Origin,
			"%s is set to turn swap on at boot, and kubelet refuses to start with swap.", source.Name).
			Fixf("%s %s", remedy, allow).Stopping()
		// On a booted machine kubelet's next start comes before the next boot.
		if !s.Machine.Booted && !source.Optional {
			finding = gap(s, finding)
		}
		findings = append(findings, finding)
	}
	return findings
}
