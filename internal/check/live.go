package check

import (
	"slices"
	"strings"

	"github.com/kubeletsvc/packer-plugin-kubelet/internal/kubelet/canary"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/kubelet/flags"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/report"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/service/trace"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/start"
)

// judgeLive goes by what the recorder was given.
func judgeLive(s *start.Snapshot) Wiring {
	live := s.Live
	switch {
	case s.Service.OnCanary.Killed:
		// The probe ends once the recorder has run, so it cannot disprove this.
		return judgeDefinition(s)
	case live.Blocked != "":
		return inconclusive(s, live.Blocked, "Allow it in the application control policy, "+
			"supply a signed build as guest_binary, or use verify_method = static.")
	case !live.First.Worked():
		return judgeFailedStart(s, live.First)
	case live.OfWrapper:
		return judgeWrapper(s)
	}
	return judgeCommand(s)
}

// OfDefinition returns what the manager found in the definition, less the failures
// of a script that we predicted and its real starts have disproved.
func OfDefinition(s *start.Snapshot) []report.Finding {
	findings := slices.Clone(s.Service.Today.Findings)
	live := s.Live
	if live == nil || !live.OfWrapper || !live.First.Worked() || live.Own != nil && !live.Own.Worked() {
		return findings
	}
	return slices.DeleteFunc(findings, func(f report.Finding) bool { return f.Code == report.ServiceBroken })
}

// inconclusive falls back on the definition, but only if the definition is not wired.
func inconclusive(s *start.Snapshot, why, fix string) Wiring {
	if byDefinition := judgeDefinition(s); byDefinition.Verdict == report.NotWired {
		return byDefinition
	}
	return unknown(report.ProbeInconclusive.Warnf(s.Service.OnCanary.Origin, "The live probe learnt nothing: %s.", why).
		Fixf("%s", fix))
}

func judgeFailedStart(s *start.Snapshot, start canary.Start) Wiring {
	definition := s.Service.OnCanary
	failure := strings.TrimSuffix(start.Failure, ".")
	switch {
	case failure == "":
		return inconclusive(s, "the service did not run "+s.Kubelet.Path+" in time",
			"If it runs another kubelet, set kubelet_path. Otherwise check what it waits for.")
	case definition.Reach == trace.Nothing:
		return notWired(definition.Findings...)
	case s.OS.KubeletAnswersWith != "" && start.Argv != nil && !flags.Meaning(start.Argv).Has(s.OS.KubeletAnswersWith):
		return notWired(report.SCMUnanswered.Errorf(definition.Origin, "kubelet is started without --windows-service "+
			"and nothing else answers the service control manager, so the start fails: %s.", failure).
			Fixf("Pass --windows-service, or %s.", trace.Reinstall))
	}
	return notWired(report.StartFailed.Errorf(definition.Origin, "The service failed to start: %s.", failure).
		Fixf("Check its log, its dependencies and what it runs before kubelet."))
}

// judgeCommand compares one start with what the definition says.
func judgeCommand(s *start.Snapshot) Wiring {
	definition := s.Service.OnCanary
	argv := s.Live.First.Argv
	delivered := s.Service.Canary.DeliveredWhole(argv)
	switch {
	case delivered == definitionDelivers(s.Service):
		return judgeDefinition(s)
	case delivered:
		return unknown(report.ProbeInconclusive.Warnf(definition.Origin,
			"The flags arrived, but the definition on disk says that they should not.").
			Fixf("Look for settings that will not outlast a reboot, or %s.", trace.Reinstall)).
			and(unknown(definition.Findings...))
	}
	return notWired(report.FlagsLost.Errorf(definition.Origin,
		"The definition passes the flags on, but kubelet was started with: %s.", report.Show(argv...)).
		Fixf("Look for something that runs before kubelet and changes its files."))
}

func judgeWrapper(s *start.Snapshot) Wiring {
	live := s.Live
	if !s.Service.Canary.Delivered(live.First.Argv) {
		return notWired(s.Service.OnCanary.Cause)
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
