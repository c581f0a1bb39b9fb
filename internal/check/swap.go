package check

import (
	"strings"

	"github.com/kubeletsvc/packer-plugin-kubelet/internal/base/pos"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/base/quote"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/finding"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/start"
)

func swap(s *start.Start) []finding.Finding {
	if s.Config.Unreadable != nil || s.Config.Effective.Meaning("failSwapOn") == "false" {
		return nil
	}
	const allow = "To keep swap, set failSwapOn to false."
	var findings []finding.Finding
	if active := s.Machine.Swap.Active; len(active) > 0 {
		fault := finding.SwapOn.At(pos.Origin{File: "/proc/swaps"},
			"Swap is on (%s), and kubelet refuses to start with swap.", strings.Join(active, ", ")).
			Fixf("Run swapoff -a. %s", allow)
		findings = append(findings, aboutSwap(fault))
	}
	for _, source := range s.Machine.Swap.AtBoot {
		remedy := "Remove the line."
		if source.Unit != "" {
			remedy = "Run systemctl mask " + quote.Shell(source.Unit) + "."
		}
		fault := finding.SwapOn.At(source.Origin,
			"%s is set to turn swap on at boot, and kubelet refuses to start with swap.", source.Name).
			Fixf("%s %s", remedy, allow)
			// On a booted machine kubelet's next start comes before the next boot.
		findings = append(findings, aboutSwap(fault).CertainIf(!s.Machine.Booted && !source.Optional))
	}
	return findings
}

func aboutSwap(fault finding.Finding) finding.Finding {
	return fault.About(finding.Swap).Lacking(finding.Field("failSwapOn")).Stopping().Pending()
}
