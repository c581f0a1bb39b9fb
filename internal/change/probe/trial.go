package probe

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/kubeletsvc/packer-plugin-kubelet/internal/base/faultinject"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/base/version"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/kubelet/canary"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/launcher"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/service/manager"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/target"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/target/process"
)

const statusInterval = 100 * time.Millisecond

// try starts the service with the given flags file, and stops it again.
func (p *probe) try(ctx context.Context, flagsFile []byte) (canary.Start, error) {
	// A hook of an earlier trial may have deleted the folder.
	err := p.w.Write.MkdirAll(p.w.Files.Dir(p.FlagsFile))
	if err == nil {
		err = p.w.Write.WriteFile(p.FlagsFile, flagsFile, 0o644)
	}
	if err != nil {
		return canary.Start{}, err
	}
	began := time.Now()
	start, err := p.startAndWatch(ctx)
	if start.Argv != nil {
		// A later start that takes much longer than a good one will not succeed.
		p.patience = min(p.patience, leastPatience+3*time.Since(began))
	}
	if err == nil {
		err = faultinject.Point()
	}
	return start, errors.Join(err, p.stop(ctx))
}

// trial is one start of the service. Some managers answer only when the service
// is up, so the answer and the recorder are awaited side by side.
type trial struct {
	*probe
	canary.Start
	// answer is nil once the manager has given it.
	answer     chan error
	status     manager.Status
	nextStatus time.Time
	err        error
}

func (p *probe) startAndWatch(ctx context.Context) (canary.Start, error) {
	// An interrupt does not cut the start short, because OpenRC would be left in the middle of it.
	startCtx, abandon := context.WithCancel(context.WithoutCancel(ctx))
	defer abandon()
	answer := make(chan error, 1)
	go func() { answer <- p.control.Start(startCtx, target.Service) }()

	t := &trial{probe: p, answer: answer, nextStatus: time.Now().Add(statusInterval)}
	process.Await(ctx, p.patience, func() bool { return t.isSettled(ctx) })
	if !process.Await(startCtx, leastPatience, t.isAnswered) {
		// The manager may be waiting for a sign that this recorder will not give.
		_ = p.releaseRecorders() // Stopping the service tries this again.
		if !process.Await(ctx, process.CommandTimeout, t.isAnswered) {
			abandon()
			<-answer
		}
	}
	switch {
	case ctx.Err() != nil:
		return t.Start, context.Cause(ctx)
	case t.status.Denied && t.Argv == nil:
		return t.Start, fmt.Errorf("%w: %s", errBlocked, t.status.Failure)
	}
	return t.Start, t.err
}

func (t *trial) isAnswered() bool {
	select {
	case err := <-t.answer:
		t.answer = nil
		if errors.Is(err, process.ErrTimeout) {
			t.err = err
		} else if err != nil {
			t.Failure = err.Error()
		}
	default:
	}
	return t.answer == nil
}

// isSettled looks for the recorder after it has read the status. Otherwise a service
// that ran kubelet and then ended could be taken for one that never ran it.
func (t *trial) isSettled(ctx context.Context) bool {
	if t.isAnswered() && t.Failure == "" && t.err == nil && time.Now().After(t.nextStatus) {
		t.nextStatus = time.Now().Add(statusInterval)
		t.status, t.err = t.control.Status(ctx, target.Service)
		if !t.status.Active {
			t.status.Failure = cmp.Or(t.status.Failure, "the service stopped without running kubelet")
		}
	}
	t.Argv = t.recordedArgs()
	if t.Argv != nil {
		return true
	}
	t.Failure = cmp.Or(t.Failure, t.status.Failure)
	return t.Failure != "" || t.err != nil
}

// stop also waits for the processes to end, because they may write to the log after the service has stopped.
func (p *probe) stop(ctx context.Context) error {
	ctx = context.WithoutCancel(ctx)
	err := errors.Join(p.control.Stop(ctx, target.Service), p.releaseRecorders())
	process.Await(ctx, leastPatience, func() bool {
		recorders, _ := process.Find(p.Kubelets[0])
		ours, _ := process.Find(p.w.Files.Executable(version.Program))
		return len(recorders) == 0 && !slices.ContainsFunc(ours, isLauncher)
	})
	return err
}

func isLauncher(p process.Process) bool {
	return len(p.Args) > 0 && (p.Args[0] == launcher.Command || p.Args[0] == launcher.LogCommand)
}
