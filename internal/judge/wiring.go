package judge

import (
	"cmp"
	"slices"
	"strings"

	"github.com/kubeletsvc/packer-plugin-kubelet/internal/finding"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/kubelet/canary"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/kubelet/flags"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/service/trace"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/start"
)

// wiringResult answers whether kubeadm's flags reach kubelet.
type wiringResult struct {
	verdict Verdict
	// findings explain the verdict.
	findings []finding.Finding
	// restartRequired means that the running kubelet is not what the next start would give.
	restartRequired bool
}

// judgeWiring gives the verdict, from the live probe if there was one and otherwise from the definition.
func judgeWiring(s *start.Start) wiringResult {
	var wiring wiringResult
	switch {
	case s.Options.IgnoresFlagsFile:
		wiring = withoutFlagsFile(s)
	case s.Live != nil:
		wiring = judgeLive(s)
	default:
		wiring = judgeDefinition(s)
	}
	if causes := s.Service.OnCanary.KillRisks; len(causes) > 0 {
		wiring = wiring.and(unknown(causes...))
	}
	if s.Process != nil {
		wiring = wiring.and(judgeProcess(s, wiring.verdict))
	}
	if s.Options.IgnoresFlagsFile && wiring.verdict == Wired {
		wiring.verdict = NotJudged
	}
	return wiring
}

// withoutFlagsFile asks only whether the service starts kubelet, and with arguments that we can see.
func withoutFlagsFile(s *start.Start) wiringResult {
	wiring := wired()
	if s.Service.Today.Reach == trace.Wrapper && !s.Command.Known {
		wiring = opaque(s.Service.Today)
	}
	if s.Live != nil && s.Live.First.Failure != "" {
		wiring = wiring.and(judgeFailedStart(s, s.Live.First))
	}
	return wiring
}

// lostFlags is the verdict on a service that starts kubelet without the flags file.
func lostFlags(s *start.Start) wiringResult {
	cause := s.Service.OnCanary.Cause
	if s.Joined && !s.Predicted && !s.Installing {
		cause.Fix = cause.Fix.Then("If this node is meant to do without kubeadm's flags, as kubespray's are, " +
			"set flags_file to none.")
	}
	return notWired(cause)
}

func wired(findings ...finding.Finding) wiringResult {
	return wiringResult{verdict: Wired, findings: findings}
}
func notWired(findings ...finding.Finding) wiringResult {
	return wiringResult{verdict: NotWired, findings: findings}
}
func unknown(findings ...finding.Finding) wiringResult {
	return wiringResult{verdict: Unknown, findings: findings}
}

// and combines two judgements. The worse verdict wins.
func (w wiringResult) and(other wiringResult) wiringResult {
	w.verdict = w.verdict.worse(other.verdict)
	w.findings = append(w.findings, other.findings...)
	w.restartRequired = w.restartRequired || other.restartRequired
	return w
}

// judgeDefinition goes by the files alone.
func judgeDefinition(s *start.Start) wiringResult {
	service := s.Service
	switch {
	case service.Today.Reach == trace.Nothing || service.OnCanary.Reach == trace.Nothing:
		return notWired(service.OnCanary.Findings...)
	case service.OnCanary.Reach == trace.Wrapper:
		return opaque(service.OnCanary)
	case !definitionDelivers(service):
		return lostFlags(s)
	}
	wiring := judgeDelivered(service, flags.Texts(service.OnCanary.Args), service.Mangled)
	if service.Today.Reach == trace.Wrapper {
		return wiring.and(opaque(service.Today))
	}
	return wiring.and(judgeFlagsFile(s))
}

func opaque(d trace.Definition) wiringResult {
	return unknown(finding.WrapperOpaque.At(d.Origin,
		"What kubelet gets depends on %s, which cannot be judged without running it.",
		cmp.Or(d.WhyUnknown, "a script or a program")).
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
func judgeDelivered(service start.Service, argv []string, mangled []canary.Tricky) wiringResult {
	wiring := wired()
	if service.Canary.Swallowed(argv) {
		wiring = notWired() // The check of the arguments' syntax names the one that does it.
	}
	// What the manager does to a value, it does without a wrapper too, so there is nothing to correct in the script.
	mangled = slices.DeleteFunc(slices.Clone(mangled), func(value canary.Tricky) bool {
		return slices.Contains(service.MangledByManager, value)
	})
	if len(mangled) == 0 {
		return wiring
	}
	labels := make([]string, len(mangled))
	for i, value := range mangled {
		labels[i] = value.Label
	}
	fault := finding.ValuesMangled.At(service.OnCanary.Cause.At,
		"The service delivers simple flags, but mangles values with: %s.", strings.Join(labels, ", ")).
		Fixf("Keep such values out of kubeletExtraArgs, or %s.", trace.Reinstall)
	// A flag such as --eviction-hard=memory.available<5% is plain, and a wired service must deliver it.
	if canary.AnyPlain(mangled) {
		fault = fault.Fixf("Ordinary flags have such values, so the script must pass them on unchanged. "+
			"To have the launcher or systemd do that, %s.", trace.Reinstall)
		return wiring.and(notWired(fault))
	}
	return wiring.and(wired(fault.Possible()))
}
