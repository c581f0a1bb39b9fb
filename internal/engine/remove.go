package engine

import (
	"errors"
	"fmt"

	"github.com/kubeletsvc/packer-plugin-kubelet/internal/flags"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/guest"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/manager"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/plan"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/report"
)

// remove puts back what the ledger says was there before the first install.
func (r *run) remove() (result report.Result, err error) {
	ledger, err := plan.LoadLedger(r.g)
	if err != nil || ledger.Manager == "" {
		return result, err
	}
	m, err := manager.Named(ledger.Manager)
	if err != nil {
		return result, err
	}
	p, err := r.planRemoval(m, ledger)
	if err != nil {
		return result, err
	}
	before, errBefore := m.Resolve(r.g, r.Spec)
	after, errAfter := m.Resolve(p.After, r.Spec)
	if err := errors.Join(errBefore, errAfter); err != nil {
		return result, err
	}
	working := r.kubeletIsWorking()
	result = report.Result{Changed: true, Changes: r.describe(p), ServiceManager: m.Name(), RestartRequired: working && after.Exists}
	if r.DryRun {
		return result, nil
	}
	// A service that goes must stop, and so must a launcher that is only waiting.
	if !after.Exists || before.Launcher && !working {
		err = r.stop(m)
	}
	if err == nil {
		err = r.apply(p)
	}
	if err == nil {
		err = r.reload(m)
	}
	if err == nil {
		err = r.journal.Commit()
	}
	if err != nil {
		undone, undoErr := r.rollBack(m)
		return report.Result{RolledBack: undone}, errors.Join(err, undoErr)
	}
	return result, nil
}

// planRemoval spares others' work. An edited file of ours cannot stay in force,
// since what it runs or reads is going, so it is set aside.
func (r *run) planRemoval(m manager.Manager, ledger plan.Ledger) (*plan.Plan, error) {
	var copies []plan.Item
	originals, err := ledger.Originals(r.g, func(changed plan.Item) (keep bool) {
		if plan.IsForeign(r.g, changed) {
			r.notes = append(r.notes, report.FileKept.Warnf(flags.Origin{File: changed.Name()}, "This %s has been changed since the install, so it was left as it is.", changed.Kind()).
				Fixf("Delete it if it is no longer needed."))
			return true
		}
		if file, isFile := changed.(plan.File); isFile && !file.Absent {
			copies = append(copies, r.setAside(file))
		}
		return false
	})
	p := plan.New(r.g)
	return p, errors.Join(err, withdraw(m, p), p.Add(plan.Ledger{}.File(r.g)), p.Add(copies...), p.Add(originals...))
}

const editedSuffix = ".kubeletsvc-edited"

func (r *run) setAside(file plan.File) plan.File {
	at := flags.Origin{File: file.Path}
	file.Path, file.Mode, file.Secret = at.File+editedSuffix, 0o600, true
	for n := 2; r.g.Files.Exists(file.Path); n++ {
		file.Path = fmt.Sprint(at.File, editedSuffix, n)
	}
	r.notes = append(r.notes, report.FileKept.Warnf(at, "This file of ours has been edited since the install, so it is kept as %s.", file.Path).
		Fixf("Carry over the changes that are still needed, and delete the copy."))
	return file
}

func (r *run) stop(m manager.Manager) error {
	if !manager.Runs(m, r.g) {
		return nil
	}
	control := m.Control(r.g)
	if status, err := control.Status(guest.Service); err != nil || !status.Active {
		return err
	}
	if err := r.journal.Defer(manager.ServiceState{Manager: m.Name(), Service: guest.Service, Running: true}); err != nil {
		return err
	}
	return control.Stop(guest.Service)
}
