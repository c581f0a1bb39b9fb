package engine

import (
	"context"
	"errors"

	"github.com/kubeletsvc/packer-plugin-kubelet/internal/base/pos"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/change/plan"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/finding"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/report"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/service/manager"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/service/registry"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/service/spec"
)

// apply makes a plan's changes. They stay only if the journal is then committed.
func (r *run) apply(ctx context.Context, p *plan.Plan) error {
	if err := r.journal.Apply(ctx, p.Changes...); err != nil {
		return err
	}
	var paths []string
	for _, change := range p.Changes {
		if r.w.Files.IsAbs(change.Want.Name()) {
			paths = append(paths, change.Want.Name())
		}
	}
	return r.w.Relabel(ctx, paths...)
}

// rollBack puts back what was there, and reports whether there was anything to undo.
func (r *run) rollBack(ctx context.Context) (bool, error) {
	hadChanges := r.journal.Mark() > 0
	if err := r.journal.Rollback(ctx); err != nil || !hadChanges {
		return false, err
	}
	return true, r.reload(context.WithoutCancel(ctx))
}

// reload tells a manager that is running this machine about changed definitions.
// A run that only undoes an earlier one has chosen no manager, so it tells the machine's own.
func (r *run) reload(ctx context.Context) (err error) {
	m := r.manager
	if m == nil {
		m, err = registry.Choose(r.w.Target, spec.Auto)
	}
	if err != nil || !manager.Runs(m, r.w.Target) {
		return nil
	}
	return m.Control(r.w).Reload(ctx)
}

// recoverKilledRun undoes what an earlier run left, or reports it where this run must not write.
func (r *run) recoverKilledRun(ctx context.Context) error {
	at := pos.Origin{File: plan.JournalPath(r.w.Target)}
	onlyLooks := r.Operation == spec.Verify && (r.w.Root != "" || r.Spec.VerifyMethod == spec.Passive)
	if r.DryRun || onlyLooks || r.w.CheckPrivileges() != nil {
		r.hasOldJournal = r.w.Files.Exists(at.File)
		if r.hasOldJournal {
			fix := "Run kubeletsvc verify as root or an administrator, without check mode or passive; that undoes it."
			if r.w.Root != "" {
				fix = "Build the image again, or run kubeletsvc install or remove on it; either undoes that first."
			}
			r.notes = append(r.notes, finding.RunInterrupted.At(at,
				"An earlier run was interrupted, and what it changed is still in place.").Fixf("%s", fix))
		}
		return nil
	}

	notes, err := plan.Recover(ctx, r.w)
	r.notes = append(r.notes, notes...)
	if err != nil && r.Operation == spec.Verify {
		// A verify can still say what the service does now, without a probe.
		r.hasOldJournal = true
		r.notes = append(r.notes, finding.RunInterrupted.At(at, "An earlier run was interrupted: %v", err).
			Fixf("Remove the cause and run again, or give up with %s.", r.w.DeleteCommand(at.File)))
		return nil
	}
	if err != nil || len(notes) == 0 {
		return err
	}
	return r.reload(ctx)
}

// settle keeps or undoes the install that an earlier run handed over.
func (r *run) settle(ctx context.Context) (result report.Result, err error) {
	if !r.w.Files.Exists(plan.JournalPath(r.w.Target)) {
		return result, errors.New("another run of kubeletsvc has undone it meanwhile; run this one again")
	}
	if r.Spec.Step == spec.Keep {
		return result, plan.Keep(r.w)
	}
	if _, err := plan.Recover(ctx, r.w); err != nil {
		return result, err
	}
	return report.Result{RolledBack: true}, r.reload(ctx)
}
