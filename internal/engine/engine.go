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

	"github.com/kubeletsvc/packer-plugin-kubelet/internal/base/process"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/change/plan"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/finding"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/judge"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/report"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/service/manager"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/service/registry"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/service/spec"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/start"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/target"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/target/profile"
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
	// Templates picks those of kubeadm_config that suit an image. It is nil in the agent, which has no code for them.
	Templates func(target.OS) (Templates, error)
	// Verbose is told of each file that is read and each command that is run. It may be nil.
	Verbose io.Writer
}

// NewRequest decodes a front's values, some of which may be for options of its own. It reports every bad one at once,
// and even then the request has the good ones.
func NewRequest(operation spec.Operation, values map[string]any, own ...spec.Option) (Request, error) {
	decoded, err := spec.Decode(operation, registry.Names(), values, own...)
	return Request{Operation: operation, Spec: decoded, Options: values, Agent: process.OwnProgram}, err
}

// Runner is Run, or a function that does the same and knows more kinds of root.
type Runner func(context.Context, Request) report.Result

// Run performs the request on this machine, or on the image that its Spec names.
// If ctx is cancelled, it puts back what it has changed before it returns.
func Run(ctx context.Context, request Request) report.Result {
	if profile.Recognises(request.Spec.Root) {
		return runOnProfile(ctx, request)
	}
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

// runOnProfile performs a request whose root is a profile.
func runOnProfile(ctx context.Context, request Request) report.Result {
	name := request.Spec.Root
	p, err := profile.Read(name)
	switch {
	case err != nil:
	case request.Operation != spec.Verify:
		err = fmt.Errorf("a profile can only be verified; run %s in the guest", request.Operation)
	case request.Spec.ProfileFile != "":
		err = errors.New("this is a profile already; leave out profile_file, or set root to the image")
	}
	if err != nil {
		return report.FailureOf(name, fmt.Errorf("root: %s: %w", name, err))
	}
	r := &run{Request: request, profile: p}
	return r.on(ctx, p.Target(name))
}

// RunOn performs the request on a target that no other run is using.
func RunOn(ctx context.Context, w *target.Writable, request Request) report.Result {
	return (&run{Request: request}).on(ctx, w)
}

func (r *run) on(ctx context.Context, w *target.Writable) report.Result {
	r.w, r.asOpened = w, *w.Target
	onlyReadsAnImage := r.Operation == spec.Verify && w.Root != ""
	showsBoot := r.profile != nil && r.profile.System.FromBootedGuest
	if onlyReadsAnImage && w.OS == target.Linux && !showsBoot {
		start.NoteUnseen(w.Target)
	}
	if r.Verbose != nil {
		ctx = logVerbosely(ctx, w.Target, r.Verbose)
	}
	result, err := r.perform(ctx)
	spots := slices.Concat(w.BlindSpots, r.blindSpots, notCollected(w.Target))
	if w.Damage != nil {
		err = w.Damage
	} else if judge.HasUnreadable(spots) && ctx.Err() == nil {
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
	if err == nil && r.encodedProfile != "" && r.Spec.Step == spec.Describe {
		result.Handover = r.handOver(spots)
	}
	if err != nil {
		result = report.Result{Error: err.Error(), RolledBack: result.RolledBack}
		r.judged = judge.Judgement{Verdict: judge.Unknown}
	} else if len(spots) > 0 {
		result.Method = report.Static
		r.judged = r.judged.WithBlindSpots(spots)
	}
	result.SchemaVersion = report.SchemaVersion
	result.Host = w.Host
	result.OS = w.OS.Name
	result.DryRun = r.DryRun
	r.conclude(&result)
	return result
}

// conclude gives a result the judgement and the run's own notes, under ignore_findings and strict.
func (r *run) conclude(result *report.Result) {
	judged := r.judged.With(slices.Concat(r.losses, r.notes)...).Ignoring(r.Spec, r.w.Files.Style)
	if r.w.OS == target.Windows && r.w.Write == nil && !r.isFinishing {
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
	w *target.Writable
	// asOpened is a copy of w from before anything was read. Reading an image adds to the blind spots of w.
	asOpened target.Target
	manager  manager.Manager
	// isRedefined means that this run changes how a booted machine starts kubelet.
	isRedefined bool
	// profile is set if w stands for one.
	profile *profile.Profile
	// isFinishing is set on the build host, for a run that the agent has handed over.
	isFinishing bool
	// encodedProfile is the profile that this run has made.
	encodedProfile string
	journal        *plan.Journal
	// templates is nil without kubeadm_config.
	templates Templates
	// judged is what the verification concluded.
	judged judge.Judgement
	// notes are findings about the run itself, which are reported whatever its outcome.
	notes []finding.Finding
	// losses are findings about what an install drops from the service that it replaces.
	losses []finding.Finding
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
	if r.Spec.Step == spec.Keep || r.Spec.Step == spec.Undo {
		return r.settle(ctx)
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
		return result, err
	}
	if r.manager, err = r.chooseManager(); err != nil {
		return result, err
	}
	if r.Operation == spec.Install {
		return r.install(ctx)
	}
	result, err = r.verify(ctx, r.w.Target)
	if r.journal.Mark() > 0 {
		return result, err // The probe could not put everything back, and its error says so.
	}
	return result, errors.Join(err, r.journal.Commit())
}

// chooseManager prefers the one that was seen running the guest from which a profile was made.
func (r *run) chooseManager() (manager.Manager, error) {
	asked := r.Spec.ServiceManager
	if r.profile != nil && r.profile.System.ServiceManager != "" && (asked == spec.Auto || r.isFinishing) {
		return registry.Named(r.profile.System.ServiceManager)
	}
	return registry.Choose(r.w.Target, asked)
}
