package engine

import (
	"context"
	"errors"

	"github.com/kubeletsvc/packer-plugin-kubelet/internal/base/pos"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/change/plan"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/change/state"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/finding"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/report"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/service/manager"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/target"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/target/resource"
)

// remove puts back what the ledger says was there before the first install.
func (r *run) remove(ctx context.Context) (report.Result, error) {
	ledger, m, err := r.loadLedger()
	if m == nil {
		return report.Result{}, err
	}
	r.manager = m
	p, err := r.planRemoval(ledger)
	if err != nil {
		return report.Result{}, err
	}
	before, errBefore := m.Resolve(r.w.Target, r.Spec)
	after, errAfter := m.Resolve(p.After, r.Spec)
	if err := errors.Join(errBefore, errAfter); err != nil {
		return report.Result{}, err
	}
	isWorking := r.kubeletIsWorking(ctx)
	result := report.Result{
		Changed:         true,
		Changes:         r.describe(p),
		ServiceManager:  m.Name(),
		RestartRequired: isWorking && after.Exists,
	}
	if r.DryRun {
		return result, nil
	}
	// A service that goes must stop, and so must a launcher that is only waiting.
	if !after.Exists || before.Launcher && !isWorking {
		err = r.stop(ctx)
	}
	if err == nil {
		err = r.apply(ctx, p)
	}
	if err == nil {
		err = r.reload(ctx)
	}
	if err == nil {
		err = r.journal.Commit()
	}
	if err != nil {
		undone, undoErr := r.rollBack(ctx)
		return report.Result{RolledBack: undone}, errors.Join(err, undoErr)
	}
	return result, nil
}

// planRemoval spares others' work. An edited file of ours cannot stay in force,
// because what it runs or reads is going, so it is set aside under another name.
func (r *run) planRemoval(ledger plan.Ledger) (*plan.Plan, error) {
	t := r.w.Target
	var copies []resource.Item
	originals, err := ledger.Originals(t, func(changed resource.Item) (keep bool) {
		at := pos.Origin{File: changed.Name()}
		if ledger.IsForeign(t, changed) {
			r.notes = append(r.notes, finding.FileKept.At(at,
				"This %s has been changed since the install, so it was left as it is.", changed.Kind()).
				Fixf("Delete it if it is no longer needed."))
			return true
		}
		if file, isFile := changed.(resource.File); isFile && !file.Absent {
			aside := file.SetAside(t)
			copies = append(copies, aside)
			r.notes = append(r.notes, finding.FileKept.At(at,
				"This file of ours has been edited since the install, so it is kept as %s.", aside.Path).
				Fixf("Carry over the changes that are still needed, and delete the copy."))
		}
		return false
	})
	p := plan.New(t)
	noLedger := plan.Ledger{}.File(t)
	return p, errors.Join(err, withdraw(r.manager, p), p.Add(noLedger), p.Add(copies...), p.Add(originals...))
}

func (r *run) stop(ctx context.Context) error {
	if !manager.Runs(r.manager, r.w.Target) {
		return nil
	}
	control := r.manager.Control(r.w)
	if status, err := control.Status(ctx, target.Service); err != nil || !status.Active {
		return err
	}
	restart := state.Service{Manager: r.manager.Name(), Service: target.Service, Running: true}
	if err := r.journal.Defer(restart); err != nil {
		return err
	}
	return control.Stop(ctx, target.Service)
}
