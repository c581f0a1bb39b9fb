package openrc

import (
	"context"
	"path"
	"slices"

	"github.com/kubeletsvc/packer-plugin-kubelet/internal/service/manager"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/target"
)

// Isolate has little to do, because OpenRC keeps its state in files, which the sandbox inherits.
func (c controller) Isolate(_ context.Context, runtime string) (manager.Isolation, error) {
	var hide []string
	for _, service := range append(c.usersOfFlagsFile(), target.Service, runtime) {
		if service == "" {
			continue
		}
		for _, pattern := range []string{
			stateDir + "/*/" + service,
			stateDir + "/supervise-" + service + ".ctl",
			"/run/supervise-" + service + ".pid",
			"/run/" + service + ".pid",
		} {
			found, _ := c.w.Files.Glob(pattern) // What cannot be listed holds no state for OpenRC either.
			hide = append(hide, found...)
		}
	}
	failures, _ := c.w.Files.Glob(stateDir + "/failed/*")
	return manager.Isolation{Hide: append(hide, failures...)}, nil
}

// usersOfFlagsFile lists the started services that name the flags file. One that has done its work on this machine
// will do it again at a node's next boot, when the file holds kubeadm's flags.
func (c controller) usersOfFlagsFile() []string {
	return slices.DeleteFunc(c.servicesThatHave("started"), func(service string) bool {
		_, isUser := scriptsOf(c.w.Target, service).Mention("kubeadm-flags")
		return !isUser
	})
}

func (c controller) Boot(ctx context.Context) error { return c.Reload(ctx) }

func (c controller) StartAlone(ctx context.Context) error {
	_, err := c.w.Command(ctx, "rc-service", "--nodeps", target.Service, "start")
	return err
}

func (c controller) FailedServices(context.Context) []string { return c.servicesThatHave("failed") }

// servicesThatHave lists the services in one of OpenRC's states, apart from kubelet's.
func (c controller) servicesThatHave(state string) []string {
	entries, _ := c.w.Files.ReadDir(path.Join(stateDir, state)) // Without the folder, none is in that state.
	var names []string
	for _, entry := range entries {
		names = append(names, entry.Name)
	}
	return slices.DeleteFunc(names, func(name string) bool { return name == target.Service })
}
