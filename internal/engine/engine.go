// Package engine runs an operation from a Spec to a Result. Every front calls it.
package engine

import (
	"errors"
	"fmt"
	"io/fs"

	"github.com/kubeletsvc/packer-plugin-kubelet/internal/flags"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/guest"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/manager"
	_ "github.com/kubeletsvc/packer-plugin-kubelet/internal/manager/all" // Registers the managers.
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/plan"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/report"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/spec"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/verify"
)

// Request is one operation. A dry run writes and probes nothing.
type Request struct {
	Operation spec.Operation
	Spec      spec.Spec
	DryRun    bool
}

// Run performs the request on this machine, or on the tree that its Spec names.
func Run(request Request) report.Result {
	g, err := guest.Open(request.Spec.Root)
	if err != nil {
		return report.Failure(err)
	}
	unlock, err := g.Lock()
	if err != nil {
		return report.Failure(err)
	}
	defer unlock()
	return RunOn(g, request)
}

// RunOn performs the request on a guest that no other run is using.
func RunOn(g *guest.Guest, request Request) report.Result {
	r := &run{Request: request, g: g, journal: plan.NewJournal(g)}
	result, err := r.perform()
	if errors.Is(err, fs.ErrPermission) && g.CheckPrivileges() != nil {
		err = fmt.Errorf("%w; %w", err, g.CheckPrivileges())
	}
	if err != nil {
		result = report.Result{Verdict: report.Unknown, Error: err.Error(), RolledBack: result.RolledBack}
	}
	result.DryRun = request.DryRun
	result.Add(r.notes...)
	return result
}

type run struct {
	Request
	g       *guest.Guest
	journal *plan.Journal
	notes   []report.Finding
}

func (r *run) perform() (result report.Result, err error) {
	if r.Operation != spec.Verify && !r.DryRun {
		if err := r.g.CheckPrivileges(); err != nil {
			return result, err
		}
	}
	// First, because a killed probe may have kubelet itself moved aside.
	if err := r.recoverKilledRun(); err != nil {
		return result, err
	}
	if r.Spec, err = r.Spec.Complete(r.g); err != nil {
		return result, err
	}
	if r.Operation == spec.Remove {
		return r.remove()
	}
	m, err := manager.Choose(r.g, r.Spec.ServiceManager)
	if err != nil {
		return result, err
	}
	if r.Operation == spec.Install {
		return r.install(m)
	}
	if r.DryRun && r.Spec.VerifyMethod != string(report.Running) {
		r.Spec.VerifyMethod = string(report.Static)
	}
	result, err = verify.Run(verify.Request{Guest: r.g, Manager: m, Spec: r.Spec, Journal: r.journal})
	if r.journal.Mark() > 0 {
		return result, err // The probe could not undo itself, and its error says so.
	}
	return result, errors.Join(err, r.journal.Commit())
}

func (r *run) recoverKilledRun() error {
	at := flags.Origin{File: plan.JournalPath(r.g)}
	if r.DryRun || r.g.CheckPrivileges() != nil {
		if r.g.Files.Exists(at.File) {
			r.notes = append(r.notes, report.RunInterrupted.Errorf(at, "An earlier run was interrupted, and what it changed is still in place.").
				Fixf("Run kubeletsvc verify as root or an administrator, without check mode; that undoes it."))
		}
		return nil
	}
	found, err := plan.Recover(r.g)
	if !found || err != nil {
		return err
	}
	r.notes = append(r.notes, report.RunInterrupted.Warnf(at, "An earlier run was interrupted, and what it changed has now been undone.").Fixf("Nothing more is needed."))
	if m, err := manager.Choose(r.g, spec.Auto); err == nil {
		return r.reload(m)
	}
	return nil
}

// reload tells a manager that is running this guest about changed definitions.
func (r *run) reload(m manager.Manager) error {
	if !manager.Runs(m, r.g) {
		return nil
	}
	return m.Control(r.g).Reload()
}
