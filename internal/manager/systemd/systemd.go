// Package systemd runs kubelet in kubeadm's own layout: a unit, 10-kubeadm.conf
// and a KUBELET_EXTRA_ARGS line. It needs no launcher.
package systemd

import (
	"slices"

	"github.com/kubeletsvc/packer-plugin-kubelet/internal/guest"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/manager"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/manager/systemd/unit"
)

const (
	unitName          = guest.Service + ".service"
	extraArgsVariable = "KUBELET_EXTRA_ARGS"
)

// extraArgsFiles are where Debian's and Red Hat's packages look for extra arguments.
var extraArgsFiles = []string{"/etc/default/kubelet", "/etc/sysconfig/kubelet"}

// Manager is the "systemd" service manager.
type Manager struct{}

func (Manager) Name() string { return "systemd" }

func (Manager) Presence(g *guest.Guest) manager.Presence {
	switch {
	case g.Files.IsWindows():
		return manager.Impossible
	case g.Booted && g.Files.Exists("/run/systemd/system"):
		return manager.InCharge
	case g.FindProgram("systemctl") != "" || g.FindProgram("systemd", "/usr/lib/systemd", "/lib/systemd") != "":
		return manager.Installed
	case slices.ContainsFunc([]string{"/etc/systemd", "/usr/lib/systemd", "/lib/systemd"}, g.Files.Exists):
		return manager.Configured
	}
	return manager.Unseen
}

// loaded is the kubelet unit as systemd would have it at a start.
type loaded struct {
	*unit.Service
	index       *unit.Index
	environment unit.Environment
}

func load(g *guest.Guest) (l loaded, err error) {
	if l.index, err = unit.NewIndex(g.Files); err != nil {
		return l, err
	}
	if l.Service, err = l.index.Load(unitName); err != nil {
		return l, err
	}
	l.environment, err = l.LoadEnvironment()
	return l, err
}

// reads reports whether the unit takes variables from a file that exists.
func (l loaded) reads(g *guest.Guest, name string) bool {
	return slices.ContainsFunc(l.environment.Files, func(file string) bool { return g.Files.Same(file, name) })
}

// command is the one that runs kubelet. Only a oneshot service has others.
func (l loaded) command(g *guest.Guest) unit.Command {
	for _, command := range l.Commands {
		if g.Files.Program(command.Program) == "kubelet" {
			return command
		}
	}
	if len(l.Commands) == 0 {
		return unit.Command{}
	}
	return l.Commands[len(l.Commands)-1]
}

func (l loaded) restarts() bool {
	policy := l.Settings["Restart"].Text
	return policy == "always" || policy == "on-failure"
}
