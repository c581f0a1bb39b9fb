// Package engine runs an operation from a Spec to a Result. Every front calls it,
// and it is the only package that changes a target, through plan and probe.
package engine

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"slices"

	"github.com/kubeletsvc/packer-plugin-kubelet/internal/change/plan"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/finding"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/judge"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/report"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/service/manager"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/service/registry"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/service/spec"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/start"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/target"
)

// Request is one operation.
type Request struct {
	Operation spec.Operation
	Spec      spec.Spec
	// Options is what Spec was decoded from, for a Runner that hands the request to another process.
	Options map[string]any
	// DryRun writes and probes nothing.
	DryRun bool
	// Agent returns the program to install as the launcher, and to use as the probe's recorder.
	Agent manager.Agent
	// Stdin is what "-" means in kubeadm_config. It may be nil.
	Stdin io.Reader
	// ReadTemplates reads kubeadm_config. It is nil in a program that has no code for templates.
	ReadTemplates func(spec.Spec, target.OS, io.Reader) (Templates, error)
	// Verbose is told of each file that is read and each command that is run. It may be nil.
	Verbose io.Writer
}

// Runner is Run, or a function that does the same and knows more kinds of root.
type Runner func(context.Context, Request) report.Result

// Run performs the request on this machine, or on the image that its Spec names.
// If ctx is cancelled, it puts back what it has changed before it returns.
func Run(ctx context.Context, request Request) report.Result {
	w, err := target.Open(request.Spec.Root)
	if err != nil {
		return report.Failure(err)
	}
	unlock, err := w.Lock(ctx)
	if err != nil {
		return report.Failure(err)
	}
	defer unlock()
	if request.Operation == spec.Verify && w.Root != "" {
		// Nothing changes an image while it is verified, and most paths are asked for many times.
		w.Files = w.Files.Remembering()
	}
	return RunOn(ctx, w, request)
}

// RunOn performs the request on a target that no other run is using.
func RunOn(ctx context.Context, w *target.Writable, request Request) report.Result {
	r := &run{Request: request, w: w}
	onlyReadsAnImage := request.Operation == spec.Verify && w.Root != ""
	if onlyReadsAnImage && w.OS == target.Linux {
		start.NoteUnseen(w.Target)
	}
	if request.Verbose != nil {
		// w stays the original, because that is where reading an image leaves its blind spots.
		ctx, r.w = logVerbosely(ctx, w, request.Verbose)
	}
	result, err := r.perform(ctx)
	if w.Damage != nil {
		err = w.Damage
	} else if judge.HasUnreadable(w.BlindSpots) && ctx.Err() == nil {
		err = nil // The blind spot says more than the error that followed from it.
	}
	if errors.Is(err, fs.ErrPermission) && onlyReadsAnImage {
		err = fmt.Errorf("%w; run as a user who can read the image", err)
	} else if errors.Is(err, fs.ErrPermission) && w.CheckPrivileges() != nil {
		err = fmt.Errorf("%w; %w", err, w.CheckPrivileges())
	}
	if err != nil && ctx.Err() != nil && !r.w.Files.Exists(plan.JournalPath(w.Target)) {
		err = fmt.Errorf("interrupted (%w); everything is as it was before this run", context.Cause(ctx))
	}
	if err != nil {
		result = report.Result{Error: err.Error(), RolledBack: result.RolledBack}
		r.judged = judge.Judgement{Verdict: judge.Unknown}
	} else if spots := slices.Concat(w.BlindSpots, r.blindSpots); len(spots) > 0 {
		result.Method = report.Static
		r.judged = r.judged.WithBlindSpots(spots)
	}
	result.SchemaVersion = report.SchemaVersion
	result.Host = w.Host
	result.OS = w.OS.Name
	result.DryRun = request.DryRun
	r.conclude(&result)
	return result
}

// conclude gives a result the judgement and the run's own notes, under ignore_findings and strict.
func (r *run) conclude(result *report.Result, more ...finding.Finding) {
	judged := r.judged.With(slices.Concat(more, r.notes)...).Ignoring(r.Spec, r.w.Files.Style)
	if r.w.OS == target.Windows && r.w.Write == nil {
		// A Windows command changes the registry of the machine that it runs on, which here only holds the image.
		for i, f := range judged.Findings {
			if f.Rule.Topic == finding.FlagsLost.Topic || f.Rule.Topic == finding.ServiceMissing.Topic {
				judged.Findings[i].Fix = f.Fix.Then("Do that in the image's build or in the booted guest, not on this machine.")
			}
		}
	}
	result.SetJudgement(judged)
	// A removal cannot be taken back once its warnings are known, so they never fail it.
	result.Strict = r.Spec.Strict && r.Operation != spec.Remove
}

type run struct {
	Request
	w       *target.Writable
	journal *plan.Journal
	// templates is nil without kubeadm_config.
	templates Templates
	// judged is what the verification concluded.
	judged judge.Judgement
	// notes are findings about the run itself, which are reported whatever its outcome.
	notes []finding.Finding
	// blindSpots are those that only the service's definition reveals.
	blindSpots []target.BlindSpot
	// hasOldJournal is set while an earlier run's journal is still there. Ours would overwrite it.
	hasOldJournal bool
}

func (r *run) perform(ctx context.Context) (result report.Result, err error) {
	if r.Operation != spec.Verify && !r.DryRun {
		if err := r.w.CheckPrivileges(); err != nil {
			return result, err
		}
	}
	// This comes first, because a killed probe may have moved kubelet itself aside.
	if err := r.recoverKilledRun(ctx); err != nil {
		return result, err
	}
	r.journal = plan.NewJournal(r.w)
	defer func() { r.notes = append(r.notes, r.journal.Notes...) }()

	if r.Spec, err = r.Spec.Complete(r.w.Target); err != nil {
		return result, err
	}
	if r.Operation == spec.Remove {
		return r.remove(ctx)
	}
	if err := r.readTemplates(); err != nil {
		return result, fmt.Errorf("kubeadm_config: %w", err)
	}
	m, err := registry.Choose(r.w.Target, r.Spec.ServiceManager)
	if err != nil {
		return result, err
	}
	if r.Operation == spec.Install {
		return r.install(ctx, m)
	}
	result, err = r.verify(ctx, subject{target: r.w.Target, manager: m})
	if r.journal.Mark() > 0 {
		return result, err // The probe could not put everything back, and its error says so.
	}
	return result, errors.Join(err, r.journal.Commit())
}

// reload tells a manager that is running this machine about changed definitions.
func (r *run) reload(ctx context.Context, m manager.Manager) error {
	if !manager.Runs(m, r.w.Target) {
		return nil
	}
	return m.Control(r.w).Reload(ctx)
}
