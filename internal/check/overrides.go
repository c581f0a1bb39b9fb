package check

import (
	"strings"

	"github.com/kubeletsvc/packer-plugin-kubelet/internal/kubelet/flags"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/report"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/start"
)

// overriddenFlags finds the image's flags that override kubeadm's, or would at a join.
func overriddenFlags(s *start.Snapshot) []report.Finding {
	var findings []report.Finding
	args := s.Command.Args
	parsed := s.Command.Flags()
	winners := flags.Overrides(parsed)
	reported := map[string]bool{}
	for _, flag := range parsed {
		winner, isOverridden := winners[flag.Index]
		if isOverridden && s.FlagsFile.Holds(args[flag.Index]) {
			reported[flag.Name] = true
			if s.Join != nil {
				findings = append(findings, overriddenInJoin(s, flag, winner)...)
				continue
			}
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

// overriddenInJoin is an error only if the template asks for something that it certainly does not get.
func overriddenInJoin(s *start.Snapshot, flag, winner flags.Flag) []report.Finding {
	lost := s.Command.Args[flag.Index]
	won := s.Command.Args[winner.Index]
	argument, _ := s.Join.ArgumentAt(lost.Line)
	// Images often repeat these defaults of kubeadm. kubelet ignores the first, and both names are the host's.
	isRepeat := flag.Name == "pod-infra-container-image" || flag.Name == "hostname-override" && won.Computed
	if !argument.Extra && (isRepeat || argument.Origin.File == "") {
		return nil
	}
	mayBeEqual := won.Computed || lost.Computed && !flags.BelongsToNode(flag.Name) && flag.Name != "hostname-override"
	isSameSocket := flag.Name == "container-runtime-endpoint" &&
		strings.Replace(flag.Value, "/var/run/", "/run/", 1) == strings.Replace(winner.Value, "/var/run/", "/run/", 1)
	if isSameSocket {
		return nil
	}
	return one(report.FlagOverridden.Warnf(won.Origin,
		"%s comes later and overrides the template's %s (%s).", winner, flag, argument.Origin).
		ErrorIf(!mayBeEqual && !s.FlagsFile.Holds(won)).Fixf("Remove it, or merge the two in the template."))
}
