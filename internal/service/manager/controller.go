package manager

import (
	"context"

	"github.com/kubeletsvc/packer-plugin-kubelet/internal/change/plan"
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
	// Footprint says what starting and stopping kubelet would touch. named lists words
	// from its hooks that may be the names of services which those start or stop.
	Footprint(ctx context.Context, named []string) (Footprint, error)
}

// Status is a service's state.
type Status struct {
	// Active is true from the start until the service is stopped or given up on.
	Active bool
	// Failure says how the last attempt failed, if it did.
	Failure string
	// Restarts counts the automatic restarts since the last deliberate start, if the manager does that.
	Restarts int
	// Denied means that the attempt failed because the program was not allowed to run.
	Denied bool
}

// Footprint is all that a trial start of kubelet can affect, as far as the manager knows.
type Footprint struct {
	// Obstacle says why a trial would not be safe, if that is so.
	Obstacle string
	// Idle lists the stopped services that may be started, each before those that it depends on.
	Idle []IdleService
	// Active lists the running services that may be stopped.
	Active []string
	// Paths lists the files, folders and patterns from which the definition is read, present or not.
	Paths []string
	// Suspended lists settings that must be in force during a trial.
	Suspended []plan.Item
}

// IdleService is a service that is not running.
type IdleService struct {
	Name   string
	Failed bool
	// MountPoint is set if the service is a file system.
	MountPoint string
}
