package winsys

import (
	"context"
	"errors"
	"fmt"
	"time"

	"golang.org/x/sys/windows"
	"golang.org/x/sys/windows/svc"
	"golang.org/x/sys/windows/svc/mgr"

	"github.com/kubeletsvc/packer-plugin-kubelet/internal/base/process"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/base/winsvc"
)

const stopTimeout = 30 * time.Second

func (Native) Crashed(name string) (bool, error) {
	status, err := winsvc.Status(name)
	if errors.Is(err, windows.ERROR_SERVICE_DOES_NOT_EXIST) {
		return false, nil
	}
	aborted := windows.Errno(status.Win32ExitCode) == windows.ERROR_PROCESS_ABORTED
	return status.CurrentState == windows.SERVICE_STOPPED && aborted, err
}

func (Native) Running(name string) (bool, error) {
	state, err := winsvc.State(name)
	if errors.Is(err, windows.ERROR_SERVICE_DOES_NOT_EXIST) {
		return false, nil
	}
	return err == nil && state != svc.Stopped, err
}

func (Native) Start(ctx context.Context, name string) error {
	// An interrupted Stop leaves the service stopping. Windows would call that running, and not start it again.
	process.Await(ctx, stopTimeout, func() bool {
		state, err := winsvc.State(name)
		return err != nil || state != svc.StopPending
	})
	if ctx.Err() != nil {
		return context.Cause(ctx)
	}
	// Windows cannot cancel a start, so a cancelled caller only stops waiting for its answer.
	answer := make(chan error, 1)
	go func() {
		answer <- winsvc.With(name, windows.SERVICE_START, func(s *mgr.Service) error { return s.Start() })
	}()
	select {
	case <-ctx.Done():
		return context.Cause(ctx)
	case err := <-answer:
		if errors.Is(err, windows.ERROR_SERVICE_ALREADY_RUNNING) {
			return nil
		}
		return err
	}
}

func (n Native) Stop(ctx context.Context, name string) error {
	var err error
	accepted := false
	ended := process.Await(ctx, stopTimeout, func() bool {
		var running bool
		running, err = n.Running(name)
		// A service that is still starting refuses to stop, so ask until it accepts.
		if running && !accepted {
			accepted, err = askToStop(name)
		}
		return !running || err != nil
	})
	switch {
	case ended:
		return err
	case ctx.Err() != nil:
		return context.Cause(ctx)
	}
	return fmt.Errorf("stopping service %s: %w after %s", name, process.ErrTimeout, stopTimeout)
}

// askToStop returns an error only for a refusal that asking again cannot change.
func askToStop(name string) (accepted bool, err error) {
	err = winsvc.With(name, windows.SERVICE_STOP, func(s *mgr.Service) error {
		_, err := s.Control(svc.Stop)
		return err
	})
	switch {
	case errors.Is(err, windows.ERROR_DEPENDENT_SERVICES_RUNNING):
		return false, fmt.Errorf("%w; stop those first, or use verify_method = static", err)
	case errors.Is(err, windows.ERROR_ACCESS_DENIED):
		return false, err
	}
	return err == nil, nil
}
