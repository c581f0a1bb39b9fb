package engine

import (
	"cmp"
	"errors"
	"fmt"
	"slices"

	"github.com/kubeletsvc/packer-plugin-kubelet/internal/flags"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/kubelet"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/kubeletconfig"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/manager"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/plan"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/report"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/verify"
)

// install is all or nothing: whatever fails the run also undoes it.
func (r *run) install(m manager.Manager) (result report.Result, err error) {
	if err := r.findKubelet(m); err != nil {
		return result, err
	}
	p, dropped, err := r.planInstall(m)
	if err != nil {
		return result, err
	}
	redefined, err := r.redefines(m, p)
	if err != nil {
		return result, err
	}
	request := verify.Request{Guest: r.g, Manager: m, Spec: r.Spec, Journal: r.journal, Redefined: redefined}
	if r.DryRun {
		request.Guest, request.Spec.VerifyMethod = p.After, string(report.Static)
	} else {
		err = r.apply(m, p)
	}
	if err == nil {
		result, err = verify.Run(request)
	}
	if err == nil && result.ExitStatus() == report.ExitOK {
		err = r.journal.Commit()
	}
	if !r.DryRun && (err != nil || result.ExitStatus() != report.ExitOK) {
		undone, undoErr := r.rollBack(m)
		result.RolledBack, result.RestartRequired = undone && len(p.Changes) > 0, false
		return result, errors.Join(err, undoErr)
	}
	if redefined && result.Method == report.Static {
		result.RestartRequired = r.kubeletIsWorking()
	}
	result.Changes = r.describe(p)
	if result.Changed = len(result.Changes) > 0; result.Changed && len(dropped) > 0 {
		result.DroppedFlags = flags.Texts(dropped)
		result.Add(report.FlagsDropped.Warnf(dropped[0].Origin, "The old service passed %s, and the new one does not.", report.Show(result.DroppedFlags...)).
			Fixf("Put those that are still needed in extra_args."))
	}
	return result, err
}

// findKubelet prefers the kubelet that the service runs now, if the options name none.
func (r *run) findKubelet(m manager.Manager) error {
	found, err := kubelet.Find(r.g, r.Spec.KubeletPath, r.Spec.InstallPath)
	if r.Spec.KubeletPath == "" && !r.g.Files.Same(r.g.Files.Dir(found), r.Spec.InstallPath) {
		if current, resolveErr := m.Resolve(r.g, r.Spec); resolveErr == nil && current.Reach == manager.Kubelet {
			found, err = current.Program, nil
		}
	}
	if r.Spec.KubeletPath = found; err != nil || !r.Spec.KubeletConfig.IsSet() {
		return err
	}
	if minor := kubelet.Minor(r.g, found); minor != 0 && minor < kubeletconfig.MinDropInMinor {
		return fmt.Errorf("kubelet_config needs --config-dir, and so kubelet 1.%d or newer, but %s is 1.%d; upgrade it, or use extra_args",
			kubeletconfig.MinDropInMinor, found, minor)
	}
	return nil
}

// planInstall asks the manager what it wants of the guest as it was before any
// install, so that an option which is gone takes its effects with it.
func (r *run) planInstall(m manager.Manager) (p *plan.Plan, dropped []flags.Word, err error) {
	ledger, err := plan.LoadLedger(r.g)
	if err != nil {
		return nil, nil, err
	}
	originals, err := ledger.UntouchedOriginals(r.g)
	if err != nil {
		return nil, nil, err
	}
	pristine := plan.New(r.g)
	if err := pristine.Add(originals...); err != nil {
		return nil, nil, err
	}
	desired, err := m.Desire(pristine.After, r.Spec)
	if err != nil {
		return nil, nil, err
	}

	p = plan.New(r.g)
	owned := lastOfEach(append([]plan.Item{plan.Dir{Path: r.g.StateDir, Mode: 0o755}}, desired.Owned...))
	for _, item := range desired.Shared {
		parents, err := plan.Parents(r.g, item.Name())
		if owned = append(owned, parents...); err != nil {
			return nil, nil, err
		}
	}
	stale := slices.DeleteFunc(originals, func(original plan.Item) bool {
		return slices.ContainsFunc(owned, func(item plan.Item) bool { return plan.Key(item) == plan.Key(original) })
	})
	if err := p.Add(owned...); err != nil {
		return nil, nil, err
	}
	// Shared files go in before stale folders are pruned, and stay out of the ledger.
	sharedFrom := len(p.Changes)
	if previous, err := manager.Named(ledger.Manager); err == nil && previous != m {
		if err := withdraw(previous, p); err != nil {
			return nil, nil, err
		}
	}
	if err := p.Add(desired.Shared...); err != nil {
		return nil, nil, err
	}
	sharedTo := len(p.Changes)
	if err := p.Add(stale...); err != nil {
		return nil, nil, err
	}
	if ledger, err = ledger.Record(m.Name(), p.After, slices.Concat(p.Changes[:sharedFrom], p.Changes[sharedTo:])); err != nil {
		return nil, nil, err
	}
	if err := p.Add(ledger.File(r.g)); err != nil || len(p.Changes) == 0 {
		return p, nil, err
	}
	dropped, err = r.droppedFlags(m, pristine, p)
	return p, dropped, err
}

// lastOfEach keeps the last word on each thing, in the order of those.
func lastOfEach(items []plan.Item) []plan.Item {
	var kept []plan.Item
	for _, item := range items {
		kept = append(slices.DeleteFunc(kept, func(other plan.Item) bool { return plan.Key(other) == plan.Key(item) }), item)
	}
	return kept
}

// redefines reports whether a plan changes what a running kubelet was started with.
func (r *run) redefines(m manager.Manager, p *plan.Plan) (bool, error) {
	if len(p.Changes) == 0 || !r.g.Booted {
		return false, nil
	}
	before, errBefore := m.Resolve(r.g, r.Spec)
	after, errAfter := m.Resolve(p.After, r.Spec)
	config, _ := kubeletconfig.Load(p.After.Files, after.Args)
	inputs := slices.Concat(before.Inputs, after.Inputs, config.Read)
	return before.Manager != after.Manager || before.Launcher != after.Launcher ||
		slices.ContainsFunc(p.Changes, func(c plan.Change) bool { return slices.Contains(inputs, c.Want.Name()) }), errors.Join(errBefore, errAfter)
}

func (r *run) kubeletIsWorking() bool {
	running, _ := kubelet.Working(r.g, cmp.Or(r.Spec.KubeletPath, r.g.Files.Executable("kubelet")))
	return running != nil
}
