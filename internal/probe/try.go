package probe

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/kubeletsvc/packer-plugin-kubelet/internal/fault"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/guest"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/launcher"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/manager"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/process"
)

// Outcome is what one start showed.
type Outcome struct {
	// Argv is nil if the recorder never ran.
	Argv []string
	// Failure is the manager's word that the start failed. With neither, time ran out.
	Failure string
}

// TryCanary starts the service on a canary's file, and stops it again.
func (p *Probe) TryCanary(content []byte) (Outcome, error) {
	if err := p.g.Files.WriteFile(p.flagsFile, content, 0o644); err != nil {
		return Outcome{}, err
	}
	return p.try()
}

// TryOwnFile does so on the guest's own flags file. No canary can follow.
func (p *Probe) TryOwnFile() (Outcome, error) {
	if err := (swap{Path: p.flagsFile, Restore: true, Existed: true, thisRun: true}).Apply(p.g); err != nil {
		return Outcome{}, err
	}
	return p.try()
}

func (p *Probe) try() (Outcome, error) {
	began := time.Now()
	started := make(chan error, 1)
	go func() { started <- p.control.Start(guest.Service) }()
	outcome, err := p.watch(started)
	if outcome.Argv != nil && p.patience == firstPatience {
		p.patience = leastPatience + 3*time.Since(began)
	}
	if err == nil {
		err = fault.Point()
	}
	return outcome, errors.Join(err, p.stop())
}

// stop outwaits the processes, because a service is Stopped before they have written their last.
func (p *Probe) stop() error {
	err := errors.Join(p.control.Stop(guest.Service), p.g.Files.Remove(recordPath(p.g)))
	process.Await(leastPatience, func() bool {
		recorders, _ := process.Find(p.kubelet)
		ours, _ := process.Find(p.g.Files.Executable("kubeletsvc"))
		return len(recorders) == 0 && !slices.ContainsFunc(ours, func(other process.Process) bool { return slices.Index(other.Args, launcher.Command) == 0 })
	})
	return err
}

func (p *Probe) watch(started <-chan error) (outcome Outcome, err error) {
	startReturned := false
	noteStart := func(startErr error) {
		if startReturned = true; errors.Is(startErr, process.ErrTimeout) {
			err = startErr
		} else if startErr != nil {
			outcome.Failure = startErr.Error()
		}
	}
	var status manager.Status
	nextStatus := time.Now().Add(100 * time.Millisecond)
	process.Await(p.patience, func() bool {
		select {
		case startErr := <-started:
			noteStart(startErr)
		default:
		}
		if startReturned && outcome.Failure == "" && err == nil && time.Now().After(nextStatus) {
			nextStatus = time.Now().Add(100 * time.Millisecond)
			if status, err = p.control.Status(guest.Service); !status.Active {
				status.Failure = cmp.Or(status.Failure, "the service stopped without running kubelet")
			}
		}
		if content, readErr := p.g.Files.ReadFile(recordPath(p.g)); readErr == nil && json.Unmarshal(content, &outcome.Argv) == nil {
			return true
		}
		outcome.Failure = cmp.Or(outcome.Failure, status.Failure)
		return outcome.Failure != "" || err != nil
	})
	// The manager may be waiting for an answer that this recorder was not told to
	// give. Taking its record away ends it, and with it the wait.
	for _, patience := range []time.Duration{leastPatience, process.CommandTimeout} {
		if !startReturned {
			select {
			case startErr := <-started:
				noteStart(startErr)
			case <-time.After(patience):
				_ = p.g.Files.Remove(recordPath(p.g))
			}
		}
	}
	if status.Denied && outcome.Argv == nil {
		return outcome, fmt.Errorf("%w: %s", ErrBlocked, status.Failure)
	}
	return outcome, err
}
