package check

import (
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/finding"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/kubelet/flags"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/start"
)

// overriddenFlags finds the image's flags that override kubeadm's, or would at a join.
func overriddenFlags(s *start.Start) []finding.Finding {
	var findings []finding.Finding
	args := s.Command.Args
	parsed := s.Command.Flags()
	winners := flags.Overrides(parsed)
	reported := map[string]bool{}
	for _, flag := range parsed {
		winner, isOverridden := winners[flag.Index]
		if isOverridden && s.FlagsFile.Holds(args[flag.Index]) {
			reported[flag.Name] = true
			if s.Predicted {
				continue // The join knows which of them the template asks for.
			}
			findings = append(findings, finding.FlagOverridden.At(args[winner.Index].Origin,
				"%s comes later and overrides kubeadm's %s.", winner, flag).
				About(finding.Flag(flag.Name)).Fixf("Remove it, or merge the two in kubeletExtraArgs."))
		}
	}
	later := flags.Meaning(s.Command.AfterFile)
	for _, flag := range parsed {
		word := args[flag.Index]
		if flags.BelongsToNode(flag.Name) && later.Includes(flag) && !reported[flag.Name] && !s.FlagsFile.Holds(word) {
			findings = append(findings, finding.BakedNodeFlag.At(word.Origin,
				"%s comes after the flags file, so it would override a --%s from kubeadm.", flag, flag.Name).
				About(finding.Flag(flag.Name)).Fixf("Move it to kubeletExtraArgs."))
		}
	}
	return findings
}
