// Package scm is what the two Windows managers share: a service in the service
// control manager, and the rest of a complete Windows install.
package scm

import (
	"slices"
	"strings"

	"github.com/kubeletsvc/packer-plugin-kubelet/internal/launcher"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/service/manager"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/service/setup"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/service/spec"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/target"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/target/resource"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/target/winsys"
)

// The registry keys of the service. nssm keeps its settings in the last two.
const (
	ServiceKey    = winsys.ServicesKey + `\` + target.Service
	ParametersKey = ServiceKey + `\Parameters`
	AppExitKey    = ParametersKey + `\AppExit`
)

const restartScript = "# Written by kubeletsvc. The service reads kubeadm-flags.env at every start.\r\n" +
	"Restart-Service -Name kubelet -Force\r\n"

// Base implements all of a Windows manager but its name and Desire. Both kinds
// of service are resolved alike, since either may be what a guest has.
type Base struct{}

func (Base) Presence(t *target.Target) manager.Presence {
	if t.Windows == nil {
		return manager.Impossible
	}
	return manager.InCharge
}

// LaunchArgs are the launcher's own arguments.
func LaunchArgs(t *target.Target, s spec.Spec) []string {
	return []string{launcher.Command, settingsPath(t, s)}
}

func settingsPath(t *target.Target, s spec.Spec) string {
	return t.Files.Path(s.InstallPath, "kubeletsvc.json")
}

// Command is how a manager starts the launcher.
type Command struct {
	BinPath string
	// Helper is the program that stands between the SCM and the launcher, if there is one.
	Helper string
	// KubeletArgs are the manager's additions to kubelet's fixed flags.
	KubeletArgs []string
}

// Install returns a complete install whose service runs the command.
func Install(t *target.Target, s spec.Spec, agent manager.Agent, command Command) ([]resource.Item, error) {
	// There is no --container-runtime-endpoint here. kubeadm always gives one, in the flags
	// file up to 1.33 and in config.yaml since, and a flag of ours would override the latter.
	defaultArgs := slices.Concat(command.KubeletArgs, t.KubeadmArgs(), []string{
		"--cert-dir=" + t.Files.Path(certDir),
		"--enable-debugging-handlers",
		"--cgroups-per-qos=false",
		"--enforce-node-allocatable=",
		"--resolv-conf=",
	})
	items, err := setup.Launcher(t, s, agent, settingsPath(t, s), defaultArgs)
	if err != nil {
		return nil, err
	}
	// Folders must be made before any rights change. That way the pods folder inherits
	// what it would have without us, and passes that on to pod volumes.
	for _, folder := range []string{
		kubernetesDir + "/manifests", kubernetesDir + "/pki", t.Files.Dir(s.FlagsFile), certDir, kubeletRoot + "/pods",
	} {
		items = append(items, resource.Dir{Path: t.Files.Path(folder), Mode: 0o755})
	}
	// image-builder's script of this name recreates the service with a fixed command line.
	items = append(items, resource.File{Path: restartScriptPath(t, s), Content: []byte(restartScript), Mode: 0o644})

	rights, err := restrictions(t, s, command, defaultArgs)
	if err != nil {
		return nil, err
	}
	items = append(items, rights...)

	service, err := desiredService(t, s, command.BinPath)
	if err != nil {
		return nil, err
	}
	items = append(items, service, restartForever)
	if s.FirewallRule {
		items = append(items, FirewallRule{Rule: target.Service, Present: true})
	}
	if s.AddToPath {
		items = append(items, PathEntry{Dir: s.InstallPath, Present: true})
	}
	return items, nil
}

func restartScriptPath(t *target.Target, s spec.Spec) string {
	return t.Files.Path(s.InstallPath, "RestartKubelet.ps1")
}

// restrictions keep all but administrators from changing what steers kubelet.
func restrictions(t *target.Target, s spec.Spec, command Command, defaultArgs []string) ([]resource.Item, error) {
	_, configArgs, err := setup.KubeletConfig(t, s, nil)
	if err != nil {
		return nil, err
	}
	args := slices.Concat(defaultArgs, configArgs, s.ExtraArgs)
	files := []string{s.LauncherPath(t.Files.Style), settingsPath(t, s), s.KubeletPath, command.Helper}
	// These two are named because they may not exist until this same install has made them.
	items := []resource.Item{
		Rights{Path: t.Files.Path(kubernetesDir, "manifests"), Restrict: true, Scope: winsys.Tree},
		Rights{Path: t.Files.Path(kubernetesDir, "pki"), Restrict: true, Scope: winsys.Tree},
	}
	// A log folder that other programs use too is not ours to restrict. The check of the rights warns of it.
	var logFolders []string
	if isOwn := strings.Contains(strings.ToLower(s.LogDirectory), "kube"); isOwn || !t.Files.Exists(s.LogDirectory) {
		logFolders = append(logFolders, s.LogDirectory)
	}
	for _, steering := range findSteeringPaths(t, s, args, files, logFolders) {
		items = append(items, Rights{Path: steering.path, Restrict: true, Scope: steering.scope})
	}
	return items, nil
}

func desiredService(t *target.Target, s spec.Spec, binPath string) (Service, error) {
	config := winsys.Service{BinPath: binPath, DisplayName: target.Service, Start: winsys.Automatic}
	if !s.StartAtBoot {
		config.Start = winsys.Manual
	}
	existing, err := t.Windows.Service(target.Service)
	if err != nil {
		return Service{}, err
	}
	// A service that we take over keeps its name and its other dependencies.
	if existing != nil {
		config.DisplayName = existing.DisplayName
		config.Dependencies = slices.DeleteFunc(slices.Clone(existing.Dependencies), func(name string) bool {
			return slices.ContainsFunc([]string{s.Runtime(), "containerd", "docker"}, equalFold(name))
		})
	}
	if s.Runtime() != "" {
		config.Dependencies = append(config.Dependencies, s.Runtime())
	}
	return Service{Service: target.Service, Config: &config}, nil
}
