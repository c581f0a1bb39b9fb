package buildertests

import (
	"strings"

	"github.com/kubeletsvc/packer-plugin-kubelet/internal/base/testkit"
)

// This file draws what surrounds the command of a random unit tree: hooks, a sandbox, accounts and other units.

const (
	configDir = "/opt/node/conf.d"
	logDir    = "/var/log/kubelet"
)

// hookFolders are the folders in which the hooks of a tree, or systemd on its behalf, may write.
var hookFolders = []string{"/var/lib/kubelet", "/etc/kubernetes", logDir, "/opt/node", "/var/lib/node-state"}

// drawSurroundings adds each kind of surrounding one time in n, and the kinds that can stop a start half as often.
func (m treeMaker) drawSurroundings(n int) {
	for _, folder := range []string{"/var/lib/kubelet", "/etc/kubernetes", configDir} {
		m.files[folder+"/old.conf"] = "old\n"
	}
	if !m.oneIn(3) {
		m.files[logDir+"/old.conf"] = "old\n"
	}
	var lines []string
	if m.oneIn(n) {
		for range 1 + m.IntN(3) {
			lines = append(lines, m.hook())
		}
	}
	for _, draw := range []func() string{m.sandboxSetting, m.accountSetting, m.pathSetting} {
		if m.oneIn(2 * n) {
			lines = append(lines, draw())
			m.mayBeUnknown = true
		}
	}
	if m.oneIn(n) {
		lines = append(lines, m.restartTrigger())
	}
	if m.oneIn(2 * n) {
		lines = append(lines, m.conflict())
	}
	m.files[unitFile+".d/50-node.conf"] = "[Service]\n" + strings.Join(lines, "\n") + "\n"
}

// hook draws a command that creates, changes or deletes a file.
func (m treeMaker) hook() string {
	folder := m.pick("/var/lib/kubelet", "/etc/kubernetes", configDir, logDir)
	action := "mkdir -p " + folder + " && " + m.pick(
		"echo new > "+folder+"/new.conf",
		"mkdir -p "+folder+"/sub && touch "+folder+"/sub/new.conf",
		"echo more >> "+folder+"/old.conf",
		"touch "+folder+"/old.conf && chmod 600 "+folder+"/old.conf",
		"rm -f "+folder+"/old.conf",
	)
	switch m.IntN(24) {
	case 0, 1, 2, 3:
		file := m.pick(extraArgsFile, "/opt/node/a.env")
		action = m.pick("echo KUBELET_EXTRA_ARGS=--max-pods=9 > "+file, "echo >> "+file+"; echo Y=h >> "+file,
			"rm -f "+file)
		m.hooksChangeArguments = true
		m.mayBeUnknown = true
	case 4:
		action = m.pick("rm -f "+flagsFile, "echo KUBELET_KUBEADM_ARGS=--v=1 > "+flagsFile, "rm -rf "+logDir)
		m.hooksChangeArguments = true
		m.mayBeUnknown = true
	}
	return "ExecStartPre=" + m.mostly(2, "", "-", "+") + "/bin/sh -c '" + action + "'"
}

func (m treeMaker) sandboxSetting() string {
	if m.oneIn(2) {
		return m.pick("ProtectSystem=strict", "ProtectSystem=full", "ProtectHome=yes", "PrivateTmp=yes",
			"NoNewPrivileges=yes", "ProtectKernelTunables=yes", "MountFlags=shared", "PrivateNetwork=yes",
			"ProtectSystem=strict\nReadWritePaths=/var/lib/kubelet /etc/kubernetes", "TemporaryFileSystem=/srv",
			"StateDirectory=node-state\nReadWritePaths=/var/lib/node-state", "InaccessiblePaths=/usr/bin/kubelet",
			"ProtectSystem=strict\nReadOnlyPaths=/srv/none", "ReadWritePaths=/srv /srv/none", "NoExecPaths=/usr")
	}
	key := m.pick("ReadWritePaths", "ReadOnlyPaths", "InaccessiblePaths", "BindPaths", "BindReadOnlyPaths")
	return key + "=" + m.pick("/srv", "/etc/kubernetes", logDir, "/srv/none", "-/srv/none")
}

func (m treeMaker) accountSetting() string {
	key := m.pick("User", "User", "Group", "SupplementaryGroups")
	return key + "=" + m.pick("root", "visitor", "visitor", "daemon", "1", "nosuch", "nosuch")
}

// pathSetting draws a setting that makes systemd open a file or folder, which may be missing.
func (m treeMaker) pathSetting() string {
	return m.pick(
		"StandardOutput="+m.pick("file", "append", "truncate")+":"+logDir+"/out.log",
		"StandardError=append:"+m.pick(logDir+"/err.log", "/srv/none/err.log", "/srv"),
		"LogsDirectory=kubelet\nStandardOutput=append:"+logDir+"/out.log",
		"StandardInput=file:"+m.pick("/etc/hostname", "/srv/none"),
		"WorkingDirectory="+m.pick("/var/lib/kubelet", logDir, "/srv/none", "-/srv/none", "/etc/hostname"),
		"StateDirectory=node-state\nWorkingDirectory=/var/lib/node-state",
		"LoadCredential=token:"+m.pick("/etc/hostname", "/srv/none"),
	)
}

// restartTrigger adds something that starts kubelet again, and returns the unit's own lines for it.
func (m treeMaker) restartTrigger() string {
	var name, content string
	switch m.IntN(4) {
	case 0:
		name = "node.target"
		content = "[Unit]\nUpholds=kubelet.service\n"
	case 1:
		name = "kubelet.path"
		content = "[Path]\n" + m.pick("PathExists=", "PathChanged=") + flagsFile + "\n"
	case 2:
		name = "node-config.path"
		content = "[Path]\nPathModified=/var/lib/kubelet\nUnit=kubelet.service\n"
	default:
		// The long delay leaves the unit waiting to restart, so that a test sees exactly one start.
		return "Restart=" + m.pick("always", "on-failure") + "\nRestartSec=1h"
	}
	m.files[adminUnits+"/"+name] = content
	m.files[adminUnits+"/multi-user.target.wants/"+name] = testkit.Link("../" + name)
	m.triggers = append(m.triggers, name)
	return ""
}

// conflict adds a service that starting kubelet stops. Either of the two may declare the conflict.
func (m treeMaker) conflict() string {
	const rival = "rival.service"
	m.files[adminUnits+"/"+rival] = "[Service]\nExecStart=/bin/sleep infinity\n"
	m.rivals = append(m.rivals, rival)
	if m.oneIn(2) {
		return "[Unit]\nConflicts=" + rival
	}
	m.files[adminUnits+"/"+rival+".d/conflict.conf"] = "[Unit]\nConflicts=kubelet.service\n"
	return ""
}
