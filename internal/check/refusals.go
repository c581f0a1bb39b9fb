package check

import (
	"cmp"
	"slices"
	"sync"

	"github.com/kubeletsvc/packer-plugin-kubelet/internal/finding"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/kubelet/ask"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/kubelet/flags"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/kubelet/rules"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/start"
)

// refusals reports all that kubelet would refuse in its flags and configuration. Our rules
// find every fault and the real kubelet only the first, but where they disagree it is right.
func refusals(s *start.Start) []finding.Finding {
	answer := s.Kubelet.Answer
	var findings []finding.Finding
	faults := slices.DeleteFunc(rules.Check(s.Config.Sources), func(fault rules.Fault) bool {
		_, isAverted := s.Service.Today.Environment[fault.UnlessVariable]
		return isAverted || answer.Verdict == ask.Accepted && !fault.Late
	})
	isExplained := false
	inEveryRelease := sync.OnceValue(func() map[string]bool { return rules.InEveryRelease(s.Config.Sources) })
	for _, fault := range faults {
		isComplaint := answer.Verdict == ask.Refused && isAbout(answer, fault)
		isExplained = isExplained || isComplaint
		if isSyntaxFault(s, fault) {
			continue
		}
		found := Refusal(s, fault)
		if !fault.Certain && (isComplaint && fault.UnknownName || isRejected(s, fault)) {
			found = found.Observed()
		}
		if !inEveryRelease()[fault.Key()] {
			// A command that installs another kubelet may put this right.
			found = found.About(finding.Program("kubelet"))
		}
		findings = append(findings, found)
	}
	if answer.Verdict == ask.Refused && !isExplained && !isCgroupRefusal(s) {
		findings = append(findings, finding.KubeletRefuses.At(cmp.Or(answer.Origin, s.Service.Today.Origin),
			"kubelet will not start. It says: %s.", answer.Complaint).Stopping().Observed().
			Fixf("Correct the setting that it names. If kubeadm wrote it, do so in the template too."))
	}
	return append(findings, otherRejections(s, faults)...)
}

// isAbout reports whether kubelet's complaint is the fault.
func isAbout(answer ask.Answer, fault rules.Fault) bool {
	switch {
	case fault.Late || answer.AboutMachine:
		return false
	case slices.Contains(fault.Flags, answer.Flag), slices.Contains(fault.Fields, answer.Field):
		return true
	case fault.UnknownName && !fault.Certain:
		// kubelet quotes a name that it does not know. So it knows this one, which is newer than our tables.
		return false
	}
	namesNothing := answer.Flag == "" && answer.Field == ""
	return namesNothing || answer.Origin == fault.Origin
}

// isCgroupRefusal reports whether kubelet's complaint is one that the check of cgroups gives as an error already.
func isCgroupRefusal(s *start.Start) bool {
	return s.Kubelet.Answer.AboutMachine && s.IsFinal && usesCgroupV1(s) && len(cgroupVersion(s)) > 0
}

// isRejected reports whether kubelet, asked only about names and syntax, has confirmed the fault.
func isRejected(s *start.Start, fault rules.Fault) bool {
	for _, rejection := range s.Kubelet.Rejections {
		if slices.Contains(fault.Flags, rejection.Flag.Name) {
			return true
		}
	}
	return false
}

// isSyntaxFault reports whether the check of the arguments' syntax has a finding for the fault already.
func isSyntaxFault(s *start.Start, fault rules.Fault) bool {
	if fault.Subject != rules.Flag {
		return false
	}
	return len(fault.Flags) == 0 || slices.ContainsFunc(s.Command.Flags(), func(flag flags.Flag) bool {
		return flag.Name == fault.Flags[0] && flag.LacksValue()
	})
}

// Refusal is the finding for a fault of kubelet's rules.
func Refusal(s *start.Start, fault rules.Fault) finding.Finding {
	rule := finding.ConfigRejected
	switch {
	case s.Config.Unreadable != nil && fault.Subject == rules.File && fault.Origin.File == s.Config.Unreadable.File:
		rule = finding.ConfigUnreadable
	case fault.Subject == rules.Gate:
		rule = finding.GateRejected
	case len(fault.Flags) > 0:
		rule = finding.FlagRejected
	}
	found := rule.At(cmp.Or(fault.Origin, s.Service.Today.Origin), "%s", fault.Message).
		CertainIf(fault.Certain).Stopping().Fixf("%s", fault.Fix)
	for _, name := range fault.Flags {
		found = found.About(finding.Flag(name))
	}
	for _, path := range fault.Fields {
		if setting, isSet := s.Config.Effective[path]; len(fault.Fields) > 1 && (!isSet || setting.Default) {
			found = found.Lacking(finding.Field(path))
		} else {
			found = found.About(finding.Field(path))
		}
	}
	if fault.Name != "" {
		found = found.About(finding.Value(fault.Name))
	}
	if s.FlagsFile.Holds(flags.Word{Origin: fault.Origin}) && !s.Predicted {
		found.Fix = found.Fix.Then("kubeadm wrote it, so change kubeletExtraArgs too.")
	}
	return found
}

// otherRejections reports the flags that kubelet rejected and our rules did not.
func otherRejections(s *start.Start, faults []rules.Fault) []finding.Finding {
	var findings []finding.Finding
	for _, rejection := range s.Kubelet.Rejections {
		isKnown := slices.ContainsFunc(faults, func(fault rules.Fault) bool {
			return slices.Contains(fault.Flags, rejection.Flag.Name)
		})
		if !isKnown {
			findings = append(findings, finding.FlagRejected.At(s.Command.Args[rejection.Flag.Index].Origin,
				"kubelet will not start with %s: %s.", rejection.Flag, rejection.Reason).
				About(finding.Flag(rejection.Flag.Name)).Stopping().Observed().
				Fixf("Remove or correct it. If kubeadm wrote it, do so in kubeletExtraArgs too."))
		}
	}
	return findings
}
