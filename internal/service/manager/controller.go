package manager

import (
	"context"
)

// Observer looks at the services of a booted machine, and changes nothing.
type Observer interface {
	Status(ctx context.Context, service string) (Status, error)
	// RecentOutput returns the end of what kubelet printed, if the manager itself keeps that.
	RecentOutput(ctx context.Context) string
}

// Controller starts and stops services on a booted machine. Every call has a time limit.
type Controller interface {
	Observer
	// Reload makes the manager read definitions that changed.
	Reload(ctx context.Context) error
	// Start may return before kubelet is up, but waits for any other service.
	Start(ctx context.Context, service string) error
	// Stop leaves alone the services that depend on this one.
	Stop(ctx context.Context, service string) error
	// ForcedStop returns the command with which a user ends a service that Stop could not.
	ForcedStop(service string) string
}

// Status is a service's state.
type Status struct {
	// Active is true from the start until the service is stopped or given up on.
	Active bool
	// Failure says how the last attempt failed, if it did.
	Failure string
	// Restarts counts the automatic restarts since the last deliberate start, if the manager does that.
	Restarts int
	// CommandFailed means that the failure is that of one of the service's own commands.
	CommandFailed bool
	// Denied means that the attempt failed because the program was not allowed to run.
	Denied bool
	// NeedsPrivileges means that the manager could not apply a setting that takes privileges over the machine.
	NeedsPrivileges bool
}
