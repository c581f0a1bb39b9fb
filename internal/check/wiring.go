package check

import (
	"cmp"
	"slices"
	"strings"

	"github.com/kubeletsvc/packer-plugin-kubelet/internal/kubelet/canary"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/kubelet/flags"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/report"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/service/trace"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/start"
)

// Wiring answers whether kubeadm's flags reach kubelet.
type Wiring struct {
	Verdict report.Verdict
	// Findings explain the verdict.
	Findings []report.Finding
	// RestartRequired means that the running kubelet is not what the next start would give.
	RestartRequired bool
}

// JudgeWiring gives the verdict, from the live probe if there was one and otherwise from the definition.
func JudgeWiring(s *start.Snapshot) Wiring {
	wiring := judgeDefinition(s)
	if s.Live != nil {
		wiring = judgeLive(s)
	}
	if doubts := s.Service.OnCanary.KillDoubts; len(doubts) > 0 {
		wiring = wiring.and(unknown(doubts...))
	}
	if s.Process != nil {
		wiring = wiring.and(judgeProcess(s, wiring.Verdict))
	}
	return wiring
}

func wired(findings ...report.Finding) Wiring {
	return Wiring{Verdict: report.Wired, Findings: findings}
}
func notWired(findings ...report.Finding) Wiring {
	return Wiring{Verdict: report.NotWired, Findings: findings}
}
func unknown(findings ...report.Finding) Wiring {
	return Wiring{Verdict: report.Unknown, Findings: findings}
}

// and combines two judgements. The worse verdict wins.
func (w Wiring) and(other Wiring) Wiring {
	if w.Verdict == report.Wired || other.Verdict == report.NotWired {
		w.Verdict = other.Verdict
	}
	w.Findings = append(w.Findings, other.Findings...)
	w.RestartRequired = w.RestartRequired || other.RestartRequired
	return w
}

// judgeDefinition goes by the files alone.
func judgeDefinition(s *start.Snapshot) Wiring {
	service := s.Service
	switch {
	case service.Today.Reach == trace.Nothing || service.OnCanary.Reach == trace.Nothing:
		return notWired(service.OnCanary.Findings...)
	case service.OnCanary.Reach == trace.Wrapper:
		return opaque(service.OnCanary)
	case !definitionDelivers(service):
		return notWired(service.OnCanary.Cause)
	}
	wiring := judgeDelivered(service, flags.Texts(service.OnCanary.Args), service.Mangled)
	if service.Today.Reach == trace.Wrapper {
		return wiring.and(opaque(service.Today))
	}
	return wiring.and(judgeFlagsFile(s))
}

func opaque(d trace.Definition) Wiring {
	return unknown(report.WrapperOpaque.Warnf(d.Origin,
		"What kubelet gets depends on %s, which cannot be judged without running it.",
		cmp.Or(d.Doubt, "a script or a program")).
		Fixf("Verify with verify_method = live on the booted image, or %s.", trace.Reinstall))
}

func definitionDelivers(service start.Service) bool {
	argv := flags.Texts(service.OnCanary.Args)
	switch {
	case service.OnCanary.Reach != trace.Kubelet:
		return false
	case service.OnCanary.Scripted:
		return service.Canary.Delivered(argv)
	}
	return service.Canary.DeliveredWhole(argv)
}

// judgeDelivered judges a start in which the canary's ordinary flags arrived.
func judgeDelivered(service start.Service, argv []string, mangled []canary.Awkward) Wiring {
	wiring := wired()
	if service.Canary.Swallowed(argv) {
		wiring = notWired() // The check of the arguments' syntax names the one that does it.
	}
	// What the manager does to a value, it does without a wrapper too, so there is nothing to correct in the script.
	mangled = slices.DeleteFunc(slices.Clone(mangled), func(value canary.Awkward) bool {
		return slices.Contains(service.MangledByManager, value)
	})
	if len(mangled) == 0 {
		return wiring
	}
	labels := make([]string, len(mangled))
	for i, value := range mangled {
		labels[i] = value.Label
	}
	finding := report.ValuesMangled.Warnf(service.OnCanary.Cause.Origin(),
		"The service delivers simple flags, but mangles values with: %s.", strings.Join(labels, ", ")).
		Fixf("Keep such values out of kubeletExtraArgs, or %s.", trace.Reinstall)
	// A flag such as --eviction-hard=memory.available<5% is plain, and a wired service must deliver it.
	if canary.AnyPlain(mangled) {
		finding = finding.ErrorIf(true).Fixf("Ordinary flags have such values, so the script must pass them on unchanged. "+
			"To have the launcher or systemd do that, %s.", trace.Reinstall)
		return wiring.and(notWired(finding))
	}
	return wiring.and(wired(finding))
}
