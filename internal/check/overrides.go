package check

import (
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/flags"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/inspect"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/report"
)

// overriddenFlags finds the image's flags that override kubeadm's, or would at a join.
func overriddenFlags(s *inspect.Snapshot) []report.Finding {
	var findings []report.Finding
	args := s.Command.Args
	parsed := s.Command.Flags()
	winners := flags.Overrides(parsed)
	reported := map[string]bool{}
	for _, flag := range parsed {
		winner, isOverridden := winners[flag.Index]
		if isOverridden && s.FlagsFile.Holds(args[flag.Index]) {
			reported[flag.Name] = true
			findings = append(findings, report.FlagOverridden.Errorf(args[winner.Index].Origin,
				"%s comes later and overrides kubeadm's %s.", winner, flag).
				Fixf("Remove it, or merge the two in kubeletExtraArgs."))
		}
	}
	later := flags.Meaning(s.Command.AfterFile)
	for _, flag := range parsed {
		word := args[flag.Index]
		if flags.BelongsToNode(flag.Name) && later.Includes(flag) && !reported[flag.Name] && !s.FlagsFile.Holds(word) {
			findings = append(findings, report.BakedNodeFlag.Warnf(word.Origin,
				"%s comes after the flags file, so it would override a --%s from kubeadm.", flag, flag.Name).
				Fixf("Move it to kubeletExtraArgs."))
		}
	}
	return findings
}
