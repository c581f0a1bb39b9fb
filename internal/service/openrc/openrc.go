// Package openrc runs the launcher under supervise-daemon. A script that sourced
// the flags file would run what is in it, and respawn with stale flags.
package openrc

import (
	"fmt"
	"slices"

	"github.com/kubeletsvc/packer-plugin-kubelet/internal/base/quote"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/service/manager"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/service/setup"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/service/spec"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/target"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/target/resource"
)

const (
	scriptPath   = "/etc/init.d/" + target.Service
	bootLink     = "/etc/runlevels/default/" + target.Service
	settingsPath = "/etc/kubeletsvc/launcher.json"
	stateDir     = "/run/openrc"
)

// Manager is the "openrc" service manager.
type Manager struct{}

func (Manager) Name() string { return "openrc" }

func (Manager) Presence(t *target.Target) manager.Presence {
	switch {
	case t.OS != target.Linux:
		return manager.Impossible
	case t.Booted && t.Files.Exists(stateDir+"/softlevel"):
		return manager.InCharge
	case t.FindProgram("openrc") != "" || t.FindProgram("openrc-run") != "":
		return manager.Installed
	case slices.ContainsFunc([]string{"/etc/runlevels", "/etc/rc.conf"}, t.Files.Exists):
		return manager.Configured
	}
	return manager.Unseen
}

// ownCommand passes the paths through variables because OpenRC evals command and command_args.
const ownCommand = `supervisor=supervise-daemon
command='"$launcher"'
command_args='launch "$settings"'
command_args_foreground=`

const initScript = `#!/sbin/openrc-run
# Written by kubeletsvc, which replaces this file at each install.

description="kubelet: The Kubernetes Node Agent"
launcher=%s
settings=%s

` + ownCommand + `
respawn_delay=5
respawn_max=0
retry=TERM/20/KILL/5

depend() {
	after net%s
}
`

func (Manager) Desire(t *target.Target, s spec.Spec, agent manager.Agent) (manager.Desired, error) {
	items, err := setup.Launcher(t, s, agent, settingsPath, t.KubeadmArgs())
	runtime := ""
	if s.Runtime() != "" {
		runtime = fmt.Sprintf(" %s\n\twant %[1]s", s.Runtime())
	}
	content := fmt.Appendf(nil, initScript,
		quote.Shell(s.LauncherPath(t.Files.Style)), quote.Shell(settingsPath), runtime)
	items = append(items, resource.File{Path: scriptPath, Content: content, Mode: 0o755})
	if !s.StartAtBoot {
		items = append(items, resource.File{Path: bootLink, Absent: true})
	} else if !t.Files.Exists(bootLink) {
		items = append(items, resource.File{Path: bootLink, Link: scriptPath})
	}
	return manager.Desired{Owned: items}, err
}
