package engine

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/kubeletsvc/packer-plugin-kubelet/internal/change/plan"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/kubelet"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/kubelet/flags"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/kubelet/kubeletconfig"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/report"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/service/spec"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/service/trace"
)

// install is all or nothing: whatever fails the run also undoes it.
func (r *run) install(ctx context.Context) (report.Result, error) {
	if err := r.findKubelet(ctx); err != nil {
		return report.Result{}, err
	}
	p, lost, err := r.planInstall()
	if err != nil {
		return report.Result{}, err
	}
	if r.isRedefined, err = r.redefines(p); err != nil {
		return report.Result{}, err
	}

	result, err := r.applyAndVerify(ctx, p)
	// Under strict these warnings can fail the run, so they come before the decision.
	changes := r.describe(p)
	if len(changes) > 0 {
		r.losses = lost.findings()
		result.DroppedFlags = flags.Texts(lost.flags)
	}
	trial := result
	r.conclude(&trial)
	// A template may yet meet require_flags, so an install that is handed over is decided on the build host.
	isHandedOver := r.Spec.Step == spec.Describe
	passed := err == nil && (isHandedOver || trial.ExitStatus() == report.ExitOK)
	if !passed && !r.DryRun {
		r.forgetLosses(&result)
	}
	if passed && !isHandedOver {
		err = r.journal.Commit()
	}
	if !r.DryRun && (!passed || err != nil) {
		undone, undoErr := r.rollBack(ctx)
		result.RolledBack = undone && len(p.Changes) > 0
		result.RestartRequired = false
		return result, errors.Join(err, undoErr)
	}

	if r.isRedefined && result.Method == report.Static {
		result.RestartRequired = r.kubeletIsWorking(ctx)
	}
	result.Changes = changes
	result.Changed = len(changes) > 0
	return result, err
}

// forgetLosses is for an install that is undone, and so loses nothing. Under strict they may be why it failed.
func (r *run) forgetLosses(result *report.Result) {
	if !r.Spec.Strict {
		r.losses = nil
		result.DroppedFlags = nil
	}
}

func (r *run) applyAndVerify(ctx context.Context, p *plan.Plan) (report.Result, error) {
	if r.DryRun {
		return r.verify(ctx, p.After)
	}
	if len(p.Changes) == 0 {
		return r.verify(ctx, r.w.Target)
	}
	if err := r.apply(ctx, p); err != nil {
		return report.Result{}, err
	}
	// The reload is the slowest step, and a static check need not wait for it.
	if r.askedMethod() == report.Static {
		reloaded := make(chan error, 1)
		go func() { reloaded <- r.reload(ctx) }()
		result, err := r.verify(ctx, r.w.Target)
		return result, errors.Join(err, <-reloaded)
	}
	if err := r.reload(ctx); err != nil {
		return report.Result{}, err
	}
	return r.verify(ctx, r.w.Target)
}

// findKubelet prefers the kubelet that the service runs now, if the options name none.
func (r *run) findKubelet(ctx context.Context) error {
	t := r.w.Target
	found, err := kubelet.Find(t, r.Spec.KubeletPath, r.Spec.InstallPath)
	if r.Spec.KubeletPath == "" && !t.Files.Same(t.Files.Dir(found), r.Spec.InstallPath) {
		current, resolveErr := r.manager.Resolve(t, r.Spec)
		if resolveErr == nil && current.Reach == trace.Kubelet {
			found = current.Program
			err = nil
		}
	}
	r.Spec.KubeletPath = found
	if err != nil || !r.Spec.KubeletConfig.IsSet() {
		return err
	}
	version := kubelet.StampedVersion(t, found)
	if version == "" && r.w.Run != nil && !trace.IsWrapper(t, found) {
		version = kubelet.PrintedVersion(ctx, r.w.Run, found)
	}
	minor := version.Minor()
	if minor != 0 && minor < kubeletconfig.MinDropInMinor {
		return fmt.Errorf("kubelet_config needs --config-dir, and so kubelet 1.%d or newer, but %s is 1.%d; "+
			"upgrade it, or use extra_args", kubeletconfig.MinDropInMinor, found, minor)
	}
	return nil
}

// redefines reports whether a plan changes what a running kubelet was started with.
func (r *run) redefines(p *plan.Plan) (bool, error) {
	if len(p.Changes) == 0 || !r.w.Booted {
		return false, nil
	}
	before, errBefore := r.manager.Resolve(r.w.Target, r.Spec)
	after, errAfter := r.manager.Resolve(p.After, r.Spec)
	config, _ := kubeletconfig.Load(p.After.Files, after.Args) // Only the names of the files matter here.
	touchesInputs := slices.ContainsFunc(slices.Concat(before.Inputs, after.Inputs, config.Read), p.Touches)
	isReplaced := before.Manager != after.Manager || before.Launcher != after.Launcher
	return touchesInputs || isReplaced, errors.Join(errBefore, errAfter)
}

func (r *run) kubeletIsWorking(ctx context.Context) bool {
	program := cmp.Or(r.Spec.KubeletPath, r.w.Files.Executable("kubelet"))
	running, _ := kubelet.Working(ctx, r.w.Target, program) // A kubelet that cannot be seen needs no restart.
	return running != nil
}
