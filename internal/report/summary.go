package report

import (
	"cmp"
	"fmt"

	"github.com/kubeletsvc/packer-plugin-kubelet/internal/base/text"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/finding"
)

// Summary says why a run failed, or that it did not.
func (r Result) Summary() string {
	r = r.WithoutSecrets()
	if r.Error != "" {
		return r.Error
	}
	summary := r.headline()
	for _, each := range r.reasons() {
		summary += "\n" + each.String()
	}
	return summary
}

// reasons returns the findings that keep a run from passing.
func (r Result) reasons() []Finding {
	if r.ExitStatus() == ExitUnknown || r.Strict {
		return r.Findings
	}
	return r.With(finding.Error)
}

func (r Result) headline() string {
	switch {
	case r.NoImage:
		return r.outcome() + " (templates only); " + r.prospect()
	case r.Verdict != "":
		// The manager is unknown where the part of an image that holds it cannot be read.
		manager := cmp.Or(r.ServiceManager, "unknown manager")
		return fmt.Sprintf("%s (%s, %s check); %s", r.wiring(), manager, r.Method, r.prospect())
	case r.Changed && r.DryRun:
		return "would remove what kubeletsvc added"
	case r.Changed:
		return "removed what kubeletsvc added"
	}
	return "nothing to remove"
}

// Outcomes has the word for each exit status.
var Outcomes = [...]string{
	ExitOK: "passed", ExitFailed: "failed", ExitCouldNotRun: "incomplete", ExitUnknown: "unknown",
}

func (r Result) outcome() string {
	// Whatever makes kubelet refuse to start is an error, so only ignore_findings lets such a run pass.
	if r.ExitStatus() == ExitOK && r.IsRefused() {
		return "passed only because findings were ignored"
	}
	return Outcomes[r.ExitStatus()]
}

// wiring answers the first question: do kubeadm's flags reach kubelet?
func (r Result) wiring() string {
	switch status := r.ExitStatus(); {
	case r.Verdict == NotJudged:
		return r.outcome() + ", with the wiring not judged"
	case r.Verdict == NotWired:
		return "not wired: kubeadm's flags do not reach kubelet"
	case r.Verdict != Wired:
		return "unknown: could not tell whether kubeadm's flags reach kubelet"
	case status == ExitOK && r.IsRefused():
		return "wired, but " + r.outcome()
	case status == ExitOK:
		return "wired: kubeadm's flags reach kubelet"
	case status == ExitUnknown:
		return "unknown: the image is wired, but a template may change that"
	case len(r.With(finding.Error)) == 0 && !r.Has(NotWired):
		return "wired, but with warnings under strict"
	}
	return "wired, but with errors"
}

// prospect answers the other two: will kubelet start, and will the pools join?
func (r Result) prospect() string {
	var failed, unknown []string
	for _, join := range r.Joins {
		if join.Failed || join.Startup == Refused {
			failed = append(failed, join.Name)
		} else if join.Verdict == Unknown {
			unknown = append(unknown, join.Name)
		}
	}
	switch {
	case r.Startup == Refused:
		return "kubelet will not start"
	case len(failed) > 0:
		return "will not join as written: " + text.Some(failed)
	case len(unknown) > 0:
		return "cannot be predicted: " + text.Some(unknown)
	case len(r.Joins) > 0 || r.NoImage:
		return "no known fault in " + counted(len(r.Joins), "pool")
	case r.Startup == Accepted:
		return "kubelet accepts its settings"
	case r.Startup == NoKnownFault:
		return "no known fault stops kubelet"
	}
	return "unknown whether kubelet will start"
}
