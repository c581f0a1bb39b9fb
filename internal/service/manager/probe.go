package manager

import (
	"context"

	"github.com/kubeletsvc/packer-plugin-kubelet/internal/target/resource"
)

// Isolator is a Controller whose manager can also run in a sandbox, which is a throw-away copy of the machine.
type Isolator interface {
	// Isolate runs on the machine, and changes nothing. runtime is the container runtime's service, or "".
	Isolate(ctx context.Context, runtime string) (Isolation, error)

	// Boot runs in the sandbox. It returns when the manager is ready and kubelet's file systems are mounted.
	Boot(ctx context.Context) error
	// StartAlone runs in the sandbox. It is Start for kubelet, without the services that kubelet depends on.
	StartAlone(ctx context.Context) error
	// FailedServices runs in the sandbox, and lists the services other than kubelet that have failed.
	FailedServices(ctx context.Context) []string
}

// Isolation makes a second instance of the manager take the machine's running services for started. kubelet and the
// container runtime are stopped in it.
type Isolation struct {
	// Hide lists the files and folders to leave out of the sandbox.
	Hide []string
	// Files holds the content of those to add.
	Files map[string]string
	// Init is the command for process 1 if the manager must be that, and Environment is its environment.
	Init, Environment []string
	// Output is the file to which the service's commands print, if they do not print to the caller of Start.
	Output string
	// Denial says what a security policy forbids on the machine and not in the sandbox, if there is such a thing.
	Denial string
}

// Suspender is a Controller whose service can only be tried on the machine itself.
type Suspender interface {
	Suspend() (Suspension, error)
}

// Suspension keeps a trial start from affecting anything but kubelet's own service.
type Suspension struct {
	// Settings must be in force during the trial.
	Settings []resource.Item
	// Obstacle says why no trial would be safe, if that is so.
	Obstacle string
}
