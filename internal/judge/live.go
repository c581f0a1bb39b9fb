package judge

import (
	"slices"
	"strings"

	"github.com/kubeletsvc/packer-plugin-kubelet/internal/base/text"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/finding"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/kubelet/canary"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/kubelet/flags"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/service/trace"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/start"
)

// judgeLive goes by what the recorder was given.
func judgeLive(s *start.Start) wiringResult {
	live := s.Live
	switch {
	case s.Service.OnCanary.Killed:
		// The probe ends once the recorder has run, so it cannot disprove this.
		return judgeDefinition(s)
	case live.Blocked != "":
		return inconclusive(s, live.Blocked, "If that would not happen on a node, set verify_method to static.")
	case !live.First.Worked():
		return judgeFailedStart(s, live.First)
	case live.OfWrapper:
		return judgeWrapper(s)
	}
	return judgeCommand(s)
}

// ofDefinition returns what the manager found in the definition, less the failures
// of a script that we predicted and its real starts have disproved.
func ofDefinition(s *start.Start) []finding.Finding {
	findings := slices.Clone(s.Service.Today.Findings)
	live := s.Live
	if live == nil || !live.OfWrapper || !live.First.Worked() || live.Own != nil && !live.Own.Worked() {
		return findings
	}
	return slices.DeleteFunc(findings, func(f finding.Finding) bool { return f.Rule == finding.ServiceBroken })
}

// inconclusive falls back on the definition, but only if the definition is not wired.
func inconclusive(s *start.Start, why, fix string) wiringResult {
	if byDefinition := judgeDefinition(s); byDefinition.verdict == NotWired {
		return byDefinition
	}
	return unknown(finding.ProbeInconclusive.At(s.Service.OnCanary.Origin, "The live probe learnt nothing: %s.", why).
		Fixf("%s", fix))
}

func judgeFailedStart(s *start.Start, trial canary.Start) wiringResult {
	definition := s.Service.OnCanary
	failure := strings.TrimSuffix(trial.Failure, ".")
	switch {
	case failure == "":
		return inconclusive(s, "the service did not run "+s.Kubelet.Path+" in time",
			"If it runs another kubelet, set kubelet_path. Otherwise check what it waits for.")
	case definition.Reach == trace.Nothing:
		return notWired(definition.Findings...)
	case s.OS.KubeletAnswersWith != "" && trial.Argv != nil && !flags.Meaning(trial.Argv).Has(s.OS.KubeletAnswersWith):
		return notWired(finding.SCMUnanswered.At(definition.Origin, "kubelet is started without --windows-service "+
			"and nothing else answers the service control manager, so the start fails: %s.", failure).
			Observed().Fixf("Pass --windows-service, or %s.", trace.Reinstall))
	}
	return notWired(finding.StartFailed.At(definition.Origin, "The service failed to start: %s.", failure).
		Observed().Fixf("Check its log, its dependencies and what it runs before kubelet."))
}

// judgeCommand compares one start with what the definition says.
func judgeCommand(s *start.Start) wiringResult {
	definition := s.Service.OnCanary
	argv := s.Live.First.Argv
	delivered := s.Service.Canary.DeliveredWhole(argv)
	switch {
	case delivered == definitionDelivers(s.Service):
		return judgeDefinition(s)
	case delivered:
		return unknown(finding.ProbeInconclusive.At(definition.Origin,
			"The flags arrived, but the definition on disk says that they should not.").
			Fixf("Look for settings that will not outlast a reboot, or %s.", trace.Reinstall)).
			and(unknown(definition.Findings...))
	}
	return notWired(finding.FlagsLost.At(definition.Origin,
		"The definition passes the flags on, but kubelet was started with: %s.", text.Show(argv...)).
		Observed().Fixf("Look for something that runs before kubelet and changes its files."))
}

func judgeWrapper(s *start.Start) wiringResult {
	live := s.Live
	if !s.Service.Canary.Delivered(live.First.Argv) {
		return lostFlags(s)
	}
	wiring := judgeDelivered(s.Service, live.First.Argv, live.Mangled)
	switch {
	case live.Own == nil:
		return wiring
	case !live.Own.Worked():
		return wiring.and(judgeFailedStart(s, *live.Own))
	}
	return wiring.and(judgeFlagsFile(s))
}
