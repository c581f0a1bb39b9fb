// Package systemd runs kubelet in kubeadm's own layout: a unit, 10-kubeadm.conf and a KUBELET_EXTRA_ARGS line. It needs
// no launcher.
//
// Its jobs have a package each: install, wiring, preflight and control. All four read units through package unit.
package systemd

import (
	"slices"

	"github.com/kubeletsvc/packer-plugin-kubelet/internal/service/manager"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/service/spec"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/service/systemd/control"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/service/systemd/install"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/service/systemd/wiring"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/service/trace"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/target"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/target/resource"
)

// Manager is the "systemd" service manager.
type Manager struct{}

func (Manager) Name() string { return "systemd" }

func (Manager) Presence(t *target.Target) manager.Presence {
	switch {
	case t.OS != target.Linux:
		return manager.Impossible
	case t.Booted && t.Files.Exists("/run/systemd/system"):
		return manager.InCharge
	case t.FindProgram("systemctl") != "" || t.FindProgram("systemd", "/usr/lib/systemd", "/lib/systemd") != "":
		return manager.Installed
	case slices.ContainsFunc([]string{"/etc/systemd", "/usr/lib/systemd", "/lib/systemd"}, t.Files.Exists):
		return manager.Configured
	}
	return manager.Unseen
}

func (Manager) Desire(t *target.Target, s spec.Spec, _ manager.Agent) (manager.Desired, error) {
	return install.Desire(t, s)
}

func (Manager) Withdraw(t *target.Target) ([]resource.Item, error) { return install.Withdraw(t) }

func (m Manager) Resolve(t *target.Target, s spec.Spec) (trace.Definition, error) {
	return wiring.Resolve(m.Name(), t, s)
}

func (Manager) Control(w *target.Writable) manager.Controller { return control.New(w) }
