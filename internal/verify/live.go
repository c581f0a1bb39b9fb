package verify

import (
	"errors"
	"slices"
	"strings"

	"github.com/kubeletsvc/packer-plugin-kubelet/internal/flags"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/manager"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/probe"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/report"
)

// judgeLive goes by what the recorder was given.
func (v *verification) judgeLive() error {
	v.adoptStaticArgs()
	target := probe.Target{Manager: v.Manager, Definition: v.trial, FlagsFile: v.Spec.FlagsFile, Kubelets: v.kubelets}
	judge := v.probeWrapper
	if v.trial.Reach != manager.Wrapper {
		judge = v.probeKnownCommand
	}
	err := probe.Run(v.Guest, v.Journal, target, judge)
	if errors.Is(err, probe.ErrBlocked) {
		v.inconclusive(err.Error(), "Allow it in the application control policy, supply a signed build as guest_binary, or use verify_method = static.")
		return nil
	}
	return err
}

// inconclusive falls back on the definition, but only where that condemns the service.
func (v *verification) inconclusive(why, fix string) {
	if v.trial.Reach != manager.Wrapper && !v.staticDelivers() {
		v.judgeStatic()
		return
	}
	v.conclude(report.Unknown, report.ProbeInconclusive.Warnf(v.trial.Origin, "The live probe learnt nothing: %s.", why).Fixf("%s", fix))
}

// started reports whether a start worked, and concludes if it did not.
func (v *verification) started(outcome probe.Outcome) bool {
	switch {
	case outcome.Failure != "" && v.trial.Reach == manager.Nothing:
		v.conclude(report.NotWired, v.trial.Findings...)
	case outcome.Failure != "" && outcome.Argv != nil && v.Guest.Windows != nil && !flags.Meaning(outcome.Argv).Has("windows-service"):
		v.conclude(report.NotWired, report.SCMUnanswered.Errorf(v.trial.Origin, "kubelet is started without --windows-service and nothing else answers "+
			"the service control manager, so the start fails: %s.", strings.TrimSuffix(outcome.Failure, ".")).Fixf("Pass --windows-service, or %s.", manager.Reinstall))
	case outcome.Failure != "":
		v.conclude(report.NotWired, report.StartFailed.Errorf(v.trial.Origin, "The service failed to start: %s.", strings.TrimSuffix(outcome.Failure, ".")).
			Fixf("Check its log, its dependencies and what it runs before kubelet."))
	case outcome.Argv == nil:
		v.inconclusive("the service did not run "+v.kubeletName()+" in time", "If it runs another kubelet, set kubelet_path. Otherwise check what it waits for.")
	default:
		return true
	}
	return false
}

// probeKnownCommand needs one start, to confirm what the definition says.
func (v *verification) probeKnownCommand(p *probe.Probe) error {
	outcome, err := p.TryCanary(v.canary.File(v.canary.Awkward...))
	if err != nil || !v.started(outcome) {
		return err
	}
	delivered := v.hasEveryPlainFlag(outcome.Argv)
	switch {
	case delivered == v.staticDelivers():
		v.judgeStatic()
	case delivered:
		v.conclude(report.Unknown, report.ProbeInconclusive.Warnf(v.trial.Origin, "The flags arrived, but the definition on disk says that they should not.").
			Fixf("Look for settings that will not outlast a reboot, or %s.", manager.Reinstall))
		v.result.Add(v.trial.Findings...)
	default:
		v.conclude(report.NotWired, report.FlagsLost.Errorf(v.trial.Origin, "The definition passes the flags on, but kubelet was started with: %s.", report.Show(outcome.Argv...)).
			Fixf("Look for something that runs before kubelet and changes its files."))
	}
	return nil
}

// probeWrapper tries ordinary flags first, since an awkward value can stop a script altogether.
func (v *verification) probeWrapper(p *probe.Probe) error {
	outcome, err := p.TryCanary(v.canary.File())
	if err != nil || !v.started(outcome) {
		return err
	}
	before, after := v.canary.Around(outcome.Argv)
	v.args, v.argsKnown, v.afterFile = v.trace(slices.Concat(before, after)), true, after
	if !v.canary.Delivered(outcome.Argv) {
		v.conclude(report.NotWired, v.trial.Cause)
		return nil
	}
	if v.canary.Swallowed(outcome.Argv) {
		v.conclude(report.NotWired) // checkArgs names the argument that does it.
	}
	mangled, err := v.findMangled(p)
	if err != nil {
		return err
	}
	if v.conclude(report.Wired); len(mangled) > 0 {
		v.reportMangled(mangled)
	}
	if !v.file.exists {
		return nil
	}
	if outcome, err = p.TryOwnFile(); err == nil && v.started(outcome) {
		v.args = v.trace(outcome.Argv)
		v.judgeFile()
	}
	return err
}

// findMangled tries all awkward values at once, and one at a time if that
// breaks more than the values themselves.
func (v *verification) findMangled(p *probe.Probe) ([]probe.Awkward, error) {
	all := v.canary.Awkward
	outcome, err := p.TryCanary(v.canary.File(all...))
	if err != nil || v.hasEveryPlainFlag(outcome.Argv) {
		return probe.Mangled(all, outcome.Argv), err
	}
	var mangled []probe.Awkward
	for _, value := range all {
		if outcome, err = p.TryCanary(v.canary.File(value)); err != nil {
			return nil, err
		}
		if !v.canary.Delivered(outcome.Argv) || !slices.Contains(outcome.Argv, value.Arg) {
			mangled = append(mangled, value)
		}
	}
	return mangled, nil
}

func (v *verification) reportMangled(mangled []probe.Awkward) {
	labels := make([]string, len(mangled))
	for i, value := range mangled {
		labels[i] = value.Label
	}
	// --eviction-hard=memory.available<5% is a plain flag, so losing it is not being wired.
	if anyPlain(mangled) {
		v.conclude(report.NotWired)
	}
	v.result.Add(report.ValuesMangled.Warnf(v.trial.Cause.Origin(), "The service delivers simple flags, but mangles values with: %s.", strings.Join(labels, ", ")).
		ErrorIf(anyPlain(mangled)).Fixf("Keep such values out of kubeletExtraArgs, or %s.", manager.Reinstall))
}
