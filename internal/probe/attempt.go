package probe

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"time"

	"github.com/kubeletsvc/packer-plugin-kubelet/internal/guest"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/manager"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/process"
)

const statusInterval = 100 * time.Millisecond

// attempt is one start of the service. Some managers answer only when the
// service is up, so the answer and the record are awaited side by side.
type attempt struct {
	*Probe
	Outcome
	// answer is nil once the manager has given it.
	answer     chan error
	status     manager.Status
	nextStatus time.Time
	err        error
}

func (p *Probe) start() *attempt {
	answer := make(chan error, 1)
	go func() { answer <- p.control.Start(guest.Service) }()
	return &attempt{Probe: p, answer: answer, nextStatus: time.Now().Add(statusInterval)}
}

func (a *attempt) await() (Outcome, error) {
	process.Await(context.TODO(), a.patience, a.isSettled)
	// The manager may be waiting for a sign that this recorder was not told to
	// give. Taking its record away ends it, and with it the wait.
	if !process.Await(context.TODO(), leastPatience, a.isAnswered) {
		_ = a.g.Files.Remove(recordPath(a.g))
		process.Await(context.TODO(), process.CommandTimeout, a.isAnswered)
	}
	if a.status.Denied && a.Argv == nil {
		return a.Outcome, fmt.Errorf("%w: %s", ErrBlocked, a.status.Failure)
	}
	return a.Outcome, a.err
}

func (a *attempt) isAnswered() bool {
	select {
	case err := <-a.answer:
		if a.answer = nil; errors.Is(err, process.ErrTimeout) {
			a.err = err
		} else if err != nil {
			a.Failure = err.Error()
		}
	default:
	}
	return a.answer == nil
}

// isSettled reads the record after the status, so that a service which ran
// kubelet and then ended is not taken for one that never ran it.
func (a *attempt) isSettled() bool {
	if a.isAnswered() && a.Failure == "" && a.err == nil && time.Now().After(a.nextStatus) {
		a.nextStatus = time.Now().Add(statusInterval)
		if a.status, a.err = a.control.Status(guest.Service); !a.status.Active {
			a.status.Failure = cmp.Or(a.status.Failure, "the service stopped without running kubelet")
		}
	}
	if content, err := a.g.Files.ReadFile(recordPath(a.g)); err == nil && json.Unmarshal(content, &a.Argv) == nil {
		return true
	}
	a.Failure = cmp.Or(a.Failure, a.status.Failure)
	return a.Failure != "" || a.err != nil
}
