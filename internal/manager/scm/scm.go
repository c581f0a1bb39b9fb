// Package scm is what the two Windows managers share: a service in the service
// control manager, and the rest of a complete Windows install.
package scm

import (
	"slices"

	"github.com/kubeletsvc/packer-plugin-kubelet/internal/guest"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/launcher"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/manager"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/plan"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/spec"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/winsys"
)

// The registry keys of the service. nssm keeps its settings in the last two.
const (
	ServiceKey    = winsys.ServicesKey + `\` + guest.Service
	ParametersKey = ServiceKey + `\Parameters`
	AppExitKey    = ParametersKey + `\AppExit`
)

const (
	kubeletPort       = 10250
	restartScriptName = "RestartKubelet.ps1"
	restartScript     = "# Written by kubeletsvc. The service reads kubeadm-flags.env at every start.\r\n" +
		"Restart-Service -Name kubelet -Force\r\n"
)

// Base implements all of a Windows manager but its name and Desire. Both kinds
// of service are resolved alike, since either may be what a guest has.
type Base struct{}

func (Base) Presence(g *guest.Guest) manager.Presence {
	if g.Windows == nil {
		return manager.Impossible
	}
	return manager.InCharge
}

// LaunchArgs are the launcher's own arguments.
func LaunchArgs(g *guest.Guest, s spec.Spec) []string {
	return []string{launcher.Command, settingsPath(g, s)}
}

func settingsPath(g *guest.Guest, s spec.Spec) string {
	return g.Files.Path(s.InstallPath, "kubeletsvc.json")
}

// Install returns a complete install whose service runs binPath. ownArgs are the
// manager's additions to the fixed flags.
func Install(g *guest.Guest, s spec.Spec, binPath string, ownArgs ...string) ([]plan.Item, error) {
	items, err := manager.Launcher(g, s, settingsPath(g, s), slices.Concat(ownArgs, g.KubeadmArgs(), []string{
		"--cert-dir=" + g.Files.Path("/var/lib/kubelet/pki"),
		"--enable-debugging-handlers", "--cgroups-per-qos=false", "--enforce-node-allocatable=", "--resolv-conf=",
	}))
	if err != nil {
		return nil, err
	}
	service := winsys.Service{BinPath: binPath, DisplayName: guest.Service, Start: winsys.Automatic}
	if !s.StartAtBoot {
		service.Start = winsys.Manual
	}
	// A service that we take over keeps its name and its other dependencies.
	if existing, err := g.Windows.Service(guest.Service); err != nil {
		return nil, err
	} else if existing != nil {
		service.DisplayName = existing.DisplayName
		service.Dependencies = slices.DeleteFunc(slices.Clone(existing.Dependencies), func(name string) bool { return isRuntime(s, name) })
	}
	if s.Runtime() != "" {
		service.Dependencies = append(service.Dependencies, s.Runtime())
	}

	flagsDir := g.Files.Dir(s.FlagsFile)
	items = append(items,
		plan.Dir{Path: g.Files.Path("/etc/kubernetes/manifests"), Mode: 0o755},
		plan.Dir{Path: g.Files.Path("/etc/kubernetes/pki"), Mode: 0o755},
		plan.Dir{Path: flagsDir, Mode: 0o755},
		// image-builder's script of this name recreates the service with a fixed command line.
		plan.File{Path: g.Files.Path(s.InstallPath, restartScriptName), Content: []byte(restartScript), Mode: 0o644},
	)
	// These steer a process that runs as SYSTEM.
	for _, path := range []string{flagsDir, s.FlagsFile, s.InstallPath, s.LauncherPath(g.Files.Style), settingsPath(g, s)} {
		items = append(items, Rights{Path: path, Restrict: true})
	}
	items = append(items, Service{Service: guest.Service, Config: &service}, restartForever)
	if s.FirewallRule {
		items = append(items, FirewallRule{Rule: guest.Service, Present: true})
	}
	if s.AddToPath {
		items = append(items, PathEntry{Dir: s.InstallPath, Present: true})
	}
	return items, nil
}

func isRuntime(s spec.Spec, service string) bool {
	return slices.ContainsFunc([]string{s.Runtime(), "containerd", "docker"}, equalFold(service))
}
