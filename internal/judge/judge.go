// Package judge weighs what the checks found. It alone gives a finding its severity, and a start its verdict.
package judge

import (
	"slices"

	"github.com/kubeletsvc/packer-plugin-kubelet/internal/check"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/finding"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/kubelet/ask"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/start"
)

// Verdict says whether kubeadm's flags reach kubelet at its next start.
type Verdict string

// The verdicts.
const (
	Wired    Verdict = "wired"
	NotWired Verdict = "not_wired"
	Unknown  Verdict = "unknown"
	// NotJudged is for a service that is not meant to use kubeadm's flags.
	NotJudged Verdict = "not_judged"
)

// worse returns the worse of two verdicts.
func (v Verdict) worse(other Verdict) Verdict {
	if v == Wired || other == NotWired {
		return other
	}
	return v
}

// Startup says whether kubelet will accept what reaches it. It is empty if the command line is unknown.
type Startup string

// The values of Startup.
const (
	// Accepted means that the real kubelet validated the start, and our rules agree.
	Accepted Startup = "accepted"
	// NoKnownFault means that nothing shows that kubelet would stop.
	NoKnownFault Startup = "no_known_fault"
	// Refused means that an error finding shows that kubelet would stop.
	Refused Startup = "refused"
)

// Judgement is all that is concluded about an image or a machine. Each of its findings has a severity.
type Judgement struct {
	Verdict Verdict
	Startup Startup
	// RestartRequired means that the running kubelet is not what the next start would give.
	RestartRequired bool
	Findings        []finding.Finding
	Joins           []Join
	// Unchecked lists what was passed over in the templates. Each completes "Not checked:".
	Unchecked []string
}

// Start runs every check on a start, and weighs what they find together with the caller's own findings.
func Start(s *start.Start, own ...finding.Finding) Judgement {
	wiring := judgeWiring(s)
	causes := slices.Concat(ofDefinition(s), wiring.findings)
	scale := scaleFor(s)
	j := Judgement{Verdict: wiring.verdict, RestartRequired: wiring.restartRequired}

	weighed := scale.weighWiring(causes)
	// The verdict rested on errors, and nothing is certain about them any more.
	if j.Verdict == NotWired && slices.ContainsFunc(causes, scale.isFault) && !slices.ContainsFunc(weighed, isError) {
		j.Verdict = Unknown
	}
	if j.Verdict == Wired && scale.hides(finding.KubeletService) {
		j.Verdict = Unknown
	}
	isHiddenFault := func(f finding.Finding) bool { return scale.isFault(f) && scale.isHidden(f) }
	if at := slices.IndexFunc(causes, isHiddenFault); at >= 0 {
		weighed = append(weighed, Weigh(finding.JoinIncomplete.
			At(causes[at].At, "Whether the service starts depends on a value that is not known.").
			Fixf("To have it checked too, give the template with that value written out."))...)
	}

	j.Findings = distinct(slices.Concat(weighed, scale.weigh(slices.Concat(check.All(s), own))))
	j.Startup = startupOf(s, j.Findings)
	warnAgainstRestart(j.Findings)
	return j
}

// Unwired weighs findings about a start whose service cannot be judged.
func Unwired(s *start.Start, findings ...finding.Finding) Judgement {
	return Judgement{Verdict: Unknown, Findings: distinct(scaleFor(s).weigh(findings))}
}

// With adds findings about the run itself.
func (j Judgement) With(findings ...finding.Finding) Judgement {
	j.Findings = distinct(slices.Concat(j.Findings, Weigh(findings...)))
	return j
}

func startupOf(s *start.Start, findings []finding.Finding) Startup {
	switch {
	case !s.Command.Known:
		return ""
	case slices.ContainsFunc(findings, refusesStart):
		return Refused
	case s.Kubelet.Answer.Verdict == ask.Accepted && !slices.ContainsFunc(findings, mayStopKubelet):
		return Accepted
	}
	return NoKnownFault
}

// warnAgainstRestart amends the advice to restart a working kubelet, if another finding shows that it may then stop.
func warnAgainstRestart(findings []finding.Finding) {
	if !slices.ContainsFunc(findings, mayStopKubelet) {
		return
	}
	for i, f := range findings {
		if f.Rule == finding.ProcessStale || f.Rule == finding.ProcessLacksFlags {
			findings[i] = f.Fixf("First correct the other findings, or kubelet may not come back. %v", f.Fix)
		}
	}
}

// distinct drops the findings that repeat an earlier one word for word.
func distinct(findings []finding.Finding) []finding.Finding {
	seen := map[finding.ID][]finding.Text{}
	return slices.DeleteFunc(findings, func(f finding.Finding) bool {
		id := f.ID()
		isRepeat := slices.ContainsFunc(seen[id], f.Message.Equal)
		if !isRepeat {
			seen[id] = append(seen[id], f.Message)
		}
		return isRepeat
	})
}

func isError(f finding.Finding) bool        { return f.Severity == finding.Error }
func mayStopKubelet(f finding.Finding) bool { return f.StopsKubelet }
func refusesStart(f finding.Finding) bool   { return f.StopsKubelet && isError(f) }
