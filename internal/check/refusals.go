package check

import (
	"cmp"
	"slices"

	"github.com/kubeletsvc/packer-plugin-kubelet/internal/finding"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/kubelet"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/kubelet/ask"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/kubelet/flags"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/kubelet/rules"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/start"
)

// refusals reports all that kubelet would refuse in its flags and configuration. Our rules
// find every fault and the real kubelet only the first, but where they disagree it is right.
func refusals(s *start.Start) []finding.Finding {
	answer := s.Kubelet.Answer
	refused := rules.Check(s.Config.Sources)
	if answer.Verdict == ask.Accepted {
		refused.Early = nil
	}
	isExplained := isCgroupRefusal(s)
	for i, fault := range refused.Early {
		isComplaint := answer.Verdict == ask.Refused && isAbout(answer, fault)
		isExplained = isExplained || isComplaint
		if fault.Certainty != finding.Certain && (isComplaint && isUnknownName(fault) || isRejected(s, fault)) {
			refused.Early[i] = fault.Observed()
		}
	}
	var findings []finding.Finding
	for _, fault := range refused.All() {
		if !isSyntaxFault(s, fault) && !isAvertedByVariable(s, fault) {
			findings = append(findings, placed(s, fault))
		}
	}
	if answer.Verdict == ask.Refused && !isExplained {
		findings = append(findings, finding.KubeletRefuses.At(cmp.Or(answer.Origin, s.Service.Today.Origin),
			"kubelet will not start. It says: %s.", answer.Complaint).Stopping().Observed().
			Fixf("Correct the setting that it names. If kubeadm wrote it, do so in the template too."))
	}
	return append(findings, otherRejections(s, refused.All())...)
}

// isAbout reports whether kubelet's complaint is the fault.
func isAbout(answer ask.Answer, fault finding.Finding) bool {
	switch {
	case answer.AboutMachine:
		return false
	case answer.Flag != "" && namesFlag(fault, answer.Flag), slices.Contains(fault.Subjects, finding.Field(answer.Field)):
		return true
	case isUnknownName(fault) && fault.Certainty != finding.Certain:
		// kubelet quotes a name that it does not know. So it knows this one, which is newer than our tables.
		return false
	}
	namesNothing := answer.Flag == "" && answer.Field == ""
	return namesNothing || answer.Origin == fault.At
}

// isUnknownName reports whether the fault is in the name of a flag, a gate or a label. No join can put that right.
func isUnknownName(fault finding.Finding) bool { return len(fault.Names(finding.ValueKind)) > 0 }

func namesFlag(fault finding.Finding, name string) bool {
	return slices.Contains(fault.Subjects, finding.Flag(name))
}

// isCgroupRefusal reports whether kubelet's complaint is one that the check of cgroups gives as an error already.
func isCgroupRefusal(s *start.Start) bool {
	return s.Kubelet.Answer.AboutMachine && s.IsFinal && usesCgroupV1(s) && len(cgroupVersion(s)) > 0
}

// isRejected reports whether kubelet, asked only about names and syntax, has confirmed the fault.
func isRejected(s *start.Start, fault finding.Finding) bool {
	return slices.ContainsFunc(s.Kubelet.Rejections, func(rejection kubelet.Rejection) bool {
		return namesFlag(fault, rejection.Flag.Name)
	})
}

// isSyntaxFault reports whether the check of the arguments' syntax has a finding for the fault already.
func isSyntaxFault(s *start.Start, fault finding.Finding) bool {
	return len(fault.Subjects) == 1 && slices.ContainsFunc(s.Command.Flags(), func(flag flags.Flag) bool {
		return namesFlag(fault, flag.Name) && (flag.Name == "" || flag.LacksValue())
	})
}

// isAvertedByVariable reports whether the fault is the lack of a variable that the service does set.
func isAvertedByVariable(s *start.Start, fault finding.Finding) bool {
	return slices.ContainsFunc(fault.Names(finding.SettingKind), func(name string) bool {
		_, isSet := s.Service.Today.Environment[name]
		return isSet
	})
}

// placed adds to a refusal what the rules do not know about its file.
func placed(s *start.Start, fault finding.Finding) finding.Finding {
	if unreadable := s.Config.Unreadable; unreadable != nil && fault.At.File == unreadable.File {
		fault.Rule = finding.ConfigUnreadable
	}
	switch {
	case !s.FlagsFile.Holds(flags.Word{Origin: fault.At}) || s.Predicted:
	case slices.Contains(fault.Subjects, finding.Flag(start.PauseFlag)):
		fault.Fix = fault.Fix.Then("An older kubeadm wrote it by itself, and kubeadm upgrade removes it.")
	default:
		fault.Fix = fault.Fix.Then("kubeadm wrote it, so change kubeletExtraArgs too.")
	}
	fault.At = cmp.Or(fault.At, s.Service.Today.Origin)
	return fault
}

// otherRejections reports the flags that kubelet rejected and our rules did not.
func otherRejections(s *start.Start, faults []finding.Finding) []finding.Finding {
	var findings []finding.Finding
	for _, rejection := range s.Kubelet.Rejections {
		if !slices.ContainsFunc(faults, func(fault finding.Finding) bool { return namesFlag(fault, rejection.Flag.Name) }) {
			findings = append(findings, finding.FlagRejected.At(s.Command.Args[rejection.Flag.Index].Origin,
				"kubelet will not start with %s: %s.", rejection.Flag, rejection.Reason).
				About(finding.Flag(rejection.Flag.Name)).Stopping().Observed().
				Fixf("Remove or correct it. If kubeadm wrote it, do so in kubeletExtraArgs too."))
		}
	}
	return findings
}
