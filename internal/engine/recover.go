package engine

import (
	"context"

	"github.com/kubeletsvc/packer-plugin-kubelet/internal/base/pos"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/change/plan"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/finding"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/service/registry"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/service/spec"
)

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
	if m, err := registry.Choose(r.w.Target, spec.Auto); err == nil {
		return r.reload(ctx, m)
	}
	return nil
}
