package check

import (
	"cmp"
	"slices"

	"github.com/kubeletsvc/packer-plugin-kubelet/internal/kubelet/ask"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/kubelet/flags"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/kubelet/rules"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/report"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/start"
)

// These are the codes for what kubelet refuses, apart from report.FlagRejected.
const (
	GateRejected   report.Code = "feature-gate-rejected"
	ConfigRejected report.Code = "config-rejected"
	KubeletRefuses report.Code = "kubelet-refuses"
)

const writtenByKubeadm = " kubeadm wrote it, so change kubeletExtraArgs too."

// refusals reports all that kubelet would refuse in its flags and configuration. Our rules
// find every fault and the real kubelet only the first, but where they disagree it is right.
func refusals(s *start.Snapshot) []report.Finding {
	answer := s.Kubelet.Answer
	var findings []report.Finding
	faults := slices.DeleteFunc(rules.Check(s.Config.Sources), func(fault rules.Fault) bool {
		_, isAverted := s.Service.Today.Environment[fault.UnlessVariable]
		return isAverted || answer.Verdict == ask.Accepted && !fault.Late
	})
	isExplained := false
	for _, fault := range faults {
		if answer.Verdict == ask.Refused && isAbout(answer, fault) {
			isExplained = true
			fault.Certain = fault.Certain || fault.UnknownName
		}
		fault.Certain = fault.Certain || isRejected(s, fault)
		if !isSyntaxFault(s, fault) {
			findings = append(findings, findingFor(s, fault))
		}
	}
	if answer.Verdict == ask.Refused && !isExplained && !isCgroupRefusal(s) {
		findings = append(findings, KubeletRefuses.Errorf(cmp.Or(answer.Origin, s.Service.Today.Origin),
			"kubelet will not start. It says: %s.", answer.Complaint).Stopping().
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
func isCgroupRefusal(s *start.Snapshot) bool {
	return s.Kubelet.Answer.AboutMachine && slices.ContainsFunc(cgroupVersion(s), isError)
}

// isRejected reports whether kubelet, asked only about names and syntax, has confirmed the fault.
func isRejected(s *start.Snapshot, fault rules.Fault) bool {
	for _, rejection := range s.Kubelet.Rejections {
		if slices.Contains(fault.Flags, rejection.Flag.Name) {
			return true
		}
	}
	return false
}

// isSyntaxFault reports whether the check of the arguments' syntax has a finding for the fault already.
func isSyntaxFault(s *start.Snapshot, fault rules.Fault) bool {
	if fault.Subject != rules.Flag {
		return false
	}
	return len(fault.Flags) == 0 || slices.ContainsFunc(s.Command.Flags(), func(flag flags.Flag) bool {
		return flag.Name == fault.Flags[0] && flag.LacksValue()
	})
}

func findingFor(s *start.Snapshot, fault rules.Fault) report.Finding {
	code := ConfigRejected
	switch {
	case s.Config.Unreadable != nil && fault.Subject == rules.File && fault.Origin.File == s.Config.Unreadable.File:
		code = report.ConfigUnreadable
	case fault.Subject == rules.Gate:
		code = GateRejected
	case len(fault.Flags) > 0:
		code = report.FlagRejected
	}
	finding := code.Warnf(cmp.Or(fault.Origin, s.Service.Today.Origin), "%s", fault.Message).
		ErrorIf(fault.Certain).Stopping().Fixf("%s", fault.Fix)
	if s.FlagsFile.Holds(flags.Word{Origin: fault.Origin}) {
		finding.Fix += writtenByKubeadm
	}
	return finding
}

// otherRejections reports the flags that kubelet rejected and our rules did not.
func otherRejections(s *start.Snapshot, faults []rules.Fault) []report.Finding {
	var findings []report.Finding
	for _, rejection := range s.Kubelet.Rejections {
		isKnown := slices.ContainsFunc(faults, func(fault rules.Fault) bool {
			return slices.Contains(fault.Flags, rejection.Flag.Name)
		})
		if !isKnown {
			findings = append(findings, report.FlagRejected.Errorf(s.Command.Args[rejection.Flag.Index].Origin,
				"kubelet will not start with %s: %s.", rejection.Flag, rejection.Reason).Stopping().
				Fixf("Remove or correct it. If kubeadm wrote it, do so in kubeletExtraArgs too."))
		}
	}
	return findings
}
