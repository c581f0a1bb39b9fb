package probe

import (
	"cmp"
	"context"
	"errors"
	"time"

	"github.com/kubeletsvc/packer-plugin-kubelet/internal/base/process"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/kubelet/canary"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/service/manager"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/target"
)

const statusInterval = 100 * time.Millisecond

// trial is one start of the service. Some managers answer only when the service
// is up, so the answer and the recorder are awaited side by side.
type trial struct {
	recorders
	control manager.Observer

	canary.Start
	status manager.Status
	// answer is nil once the manager has given it.
	answer     chan error
	nextStatus time.Time
	err        error
}

// run calls start, and watches until kubelet is run, the service fails, or patience runs out.
func (t *trial) run(ctx context.Context, patience time.Duration, start func(context.Context) error) error {
	// An interrupt does not cut the start short, because the manager would be left in the middle of it.
	startCtx, abandon := context.WithCancel(context.WithoutCancel(ctx))
	defer abandon()
	answer := make(chan error, 1)
	go func() { answer <- start(startCtx) }()
	t.answer = answer
	t.nextStatus = time.Now().Add(statusInterval)

	process.Await(ctx, patience, func() bool { return t.isSettled(ctx) })
	if t.Argv == nil && t.Failure == "" && !t.isAnswered() && t.w.OS == target.Linux {
		return nil // The sandbox ends the start that hangs.
	}
	if !process.Await(startCtx, leastPatience, t.isAnswered) {
		// The manager may be waiting for a sign that this recorder will not give.
		_ = t.release() // Stopping the service tries this again.
		if !process.Await(ctx, process.CommandTimeout, t.isAnswered) {
			abandon()
			<-answer
		}
	}
	return cmp.Or(context.Cause(ctx), t.err)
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
