// Package systemd runs kubelet in kubeadm's own layout: a unit, 10-kubeadm.conf and a KUBELET_EXTRA_ARGS line. It needs
// no launcher.
package systemd

import (
	"slices"
	"strings"

	"github.com/kubeletsvc/packer-plugin-kubelet/internal/kubelet/flags"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/service/manager"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/service/spec"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/target"
)

const (
	unitName          = target.Service + ".service"
	extraArgsVariable = "KUBELET_EXTRA_ARGS"
	// flagsReference is the word by which a command takes kubeadm's flags.
	flagsReference = "$" + flags.Variable

	debianArgsFile = "/etc/default/kubelet"
	redHatArgsFile = "/etc/sysconfig/kubelet"
)

// extraArgsFiles are where the Kubernetes packages look for extra arguments.
var extraArgsFiles = []string{debianArgsFile, redHatArgsFile}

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

// runtimeUnit returns the unit of the container runtime, or "" if the options ask for none.
func runtimeUnit(s spec.Spec) string {
	name := s.Runtime()
	if name == "" || strings.HasSuffix(name, ".socket") {
		return name
	}
	return strings.TrimSuffix(name, ".service") + ".service"
}
