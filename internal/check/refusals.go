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
func refusals(p *pass) {
	answer := p.Kubelet.Answer
	refused := rules.Check(p.Config.Sources)
	if answer.Verdict == ask.Accepted {
		refused.Early = nil
	}
	// The check of cgroups gives this complaint as an error already.
	isExplained := answer.AboutMachine && p.IsFinal && p.Config.Unreadable == nil &&
		p.usesCgroupV1() && p.refusesCgroupV1()
	for i, fault := range refused.Early {
		isComplaint := answer.Verdict == ask.Refused && isAbout(answer, fault)
		isExplained = isExplained || isComplaint
		// Asked only about names and syntax, kubelet may have confirmed the fault too.
		isRejected := slices.ContainsFunc(p.Kubelet.Rejections, func(rejection kubelet.Rejection) bool {
			return namesFlag(fault, rejection.Flag.Name)
		})
		if fault.Certainty != finding.Certain && (isComplaint && isUnknownName(fault) || isRejected) {
			refused.Early[i] = fault.Observed()
		}
	}
	faults := refused.All()
	for _, fault := range faults {
		if !p.isSyntaxFault(fault) && !p.isAvertedByVariable(fault) {
			p.add(p.placed(fault))
		}
	}
	if answer.Verdict == ask.Refused && !isExplained {
		p.add(finding.KubeletRefuses.At(cmp.Or(answer.Origin, p.Service.Today.Origin),
			"kubelet will not start. It says: %s.", answer.Complaint).Stopping().Observed().
			Fixf("Correct the setting that it names. If kubeadm wrote it, do so in the template too."))
	}
	for _, rejection := range p.Kubelet.Rejections {
		flag := rejection.Flag
		if !slices.ContainsFunc(faults, func(fault finding.Finding) bool { return namesFlag(fault, flag.Name) }) {
			p.add(finding.FlagRejected.At(flag.Origin, "kubelet will not start with %s: %s.", flag, rejection.Reason).
				About(finding.Flag(flag.Name)).Stopping().Observed().
				Fixf("Remove or correct it. If kubeadm wrote it, do so in kubeletExtraArgs too."))
		}
	}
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

// isSyntaxFault reports whether the check of the arguments' syntax has a finding for the fault already.
func (p *pass) isSyntaxFault(fault finding.Finding) bool {
	return len(fault.Subjects) == 1 && slices.ContainsFunc(p.Command.Flags(), func(flag flags.Flag) bool {
		return namesFlag(fault, flag.Name) && (flag.Name == "" || flag.LacksValue())
	})
}

// isAvertedByVariable reports whether the fault is the lack of a variable that the service does set.
func (p *pass) isAvertedByVariable(fault finding.Finding) bool {
	return slices.ContainsFunc(fault.Names(finding.SettingKind), func(name string) bool {
		_, isSet := p.Service.Today.Environment[name]
		return isSet
	})
}

// placed adds to a refusal what the rules do not know about its file.
func (p *pass) placed(fault finding.Finding) finding.Finding {
	if unreadable := p.Config.Unreadable; unreadable != nil && fault.At.File == unreadable.File {
		fault.Rule = finding.ConfigUnreadable
	}
	switch {
	case !p.FlagsFile.Holds(flags.Word{Origin: fault.At}) || p.Predicted:
	case slices.Contains(fault.Subjects, finding.Flag(start.PauseFlag)):
		fault.Fix = fault.Fix.Then("An older kubeadm wrote it by itself, and kubeadm upgrade removes it.")
	default:
		fault.Fix = fault.Fix.Then("kubeadm wrote it, so change kubeletExtraArgs too.")
	}
	fault.At = cmp.Or(fault.At, p.Service.Today.Origin)
	return fault
}
