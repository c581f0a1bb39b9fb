// Package probe has the real service manager start the real service, with a
// canary in the flags file and a recorder in kubelet's place.
//
// A start runs others' hooks, which may do anything. So the probe does not try to
// foresee their changes. It notes the state of kubelet's files, mounts and
// neighbouring services beforehand, and afterwards undoes every difference.
package probe

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"time"

	"github.com/kubeletsvc/packer-plugin-kubelet/internal/base/faultinject"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/change/plan"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/kubelet/canary"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/service/manager"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/service/trace"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/target"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/target/process"
)

const (
	// firstPatience allows for slow dependencies and a cold PowerShell.
	firstPatience = 45 * time.Second
	leastPatience = 3 * time.Second
)

// Unsafe is the error for a probe that was not run because it might have done harm.
type Unsafe string

func (u Unsafe) Error() string { return string(u) }

// errBlocked means that the machine would not run the recorder, so nothing was learnt.
var errBlocked = errors.New("the recorder was not allowed to run in kubelet's place")

// Request describes the service to probe.
type Request struct {
	Manager    manager.Manager
	Definition trace.Definition
	Canary     canary.Canary
	FlagsFile  string
	// OwnFlags is the content of the machine's own flags file, or nil if it has none.
	OwnFlags []byte
	// LogDirectory is kubelet's own log folder.
	LogDirectory string
	// Kubelets lists every program that the service might run as kubelet.
	Kubelets []string
	// Recorder is the program to put in their place.
	Recorder []byte
}

// probe is a machine that is set up for trial starts.
type probe struct {
	Request
	w       *target.Writable
	journal *plan.Journal
	control manager.Controller
	// recorders lists where recorders stand, with links followed.
	recorders []string
	backup    *backup
	patience  time.Duration
}

// Run sets the machine up, makes the trial starts, and puts everything back. Each
// step is journalled first, so the next run can finish the job if this one is killed.
func Run(ctx context.Context, w *target.Writable, journal *plan.Journal, request Request) (canary.Trials, error) {
	p := &probe{
		Request:  request,
		w:        w,
		journal:  journal,
		control:  request.Manager.Control(w),
		patience: faultinject.Limit(firstPatience),
	}
	mark := journal.Mark()
	trials, err := p.setUpAndTry(ctx)
	if errors.Is(err, errBlocked) {
		trials = canary.Trials{Blocked: err.Error()}
		err = nil
	}
	if p.backup != nil && isKubeadmRunning(w.Target) {
		// A join has begun meanwhile, so the new files in kubelet's folders are not the hooks'.
		journal.BeCautious(mark, true)
		err = cmp.Or[error](err, errKubeadm)
	}
	// A failure to put things back matters more than whatever else went wrong.
	return trials, cmp.Or(p.tearDown(ctx, mark), err)
}

const errKubeadm = Unsafe("kubeadm is running, and a probe would get in its way")

func isKubeadmRunning(t *target.Target) bool {
	found, _ := process.Find(t.Files.Executable("kubeadm"))
	return slices.ContainsFunc(found, func(kubeadm process.Process) bool {
		return slices.Contains(kubeadm.Args, "join") || slices.Contains(kubeadm.Args, "init")
	})
}

func (p *probe) setUpAndTry(ctx context.Context) (canary.Trials, error) {
	if err := p.setUp(ctx); err != nil {
		return canary.Trials{}, err
	}
	start := func(flagsFile []byte) (canary.Start, error) { return p.try(ctx, flagsFile) }
	if p.Definition.Reach == trace.Wrapper || p.Definition.Scripted {
		return p.Canary.TryWrapper(start, p.OwnFlags)
	}
	return p.Canary.TryCommand(start)
}

func (p *probe) tearDown(ctx context.Context, mark int) error {
	if err := p.journal.UnwindTo(ctx, mark); err != nil {
		return err
	}
	if p.backup == nil || !p.backup.foundChanges {
		return nil
	}
	// A hook may have changed the definition itself, and had the manager read it.
	return p.control.Reload(context.WithoutCancel(ctx))
}
