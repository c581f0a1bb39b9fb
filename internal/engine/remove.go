package engine

import (
	"errors"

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
	originals, err := ledger.Originals(r.g, r.keepEditedFile)
	if err != nil {
		return result, err
	}
	p := plan.New(r.g)
	if err := errors.Join(withdraw(m, p), p.Add(plan.Ledger{}.File(r.g)), p.Add(originals...)); err != nil {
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

// keepEditedFile spares others' work. A service must go even so, since its launcher does.
func (r *run) keepEditedFile(actual plan.Item) bool {
	file, isFile := actual.(plan.File)
	if !isFile || file.Absent {
		return false
	}
	r.notes = append(r.notes, report.FileKept.Warnf(flags.Origin{File: file.Path}, "This file has been changed since the install, so it was left as it is.").
		Fixf("Delete it if it is no longer needed."))
	return true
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
