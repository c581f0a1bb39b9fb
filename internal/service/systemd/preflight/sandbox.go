package preflight

import (
	"path"
	"slices"
	"strings"

	"github.com/kubeletsvc/packer-plugin-kubelet/internal/kubelet/flags"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/service/systemd/unit"
)

// sandboxSwitches are the settings that limit what a command may do, but do not keep systemd from running it.
var sandboxSwitches = []string{
	"LockPersonality", "MountFlags", "NoNewPrivileges", "PrivateDevices", "PrivateIPC", "PrivateMounts",
	"PrivateNetwork", "PrivateTmp", "ProcSubset", "ProtectClock", "ProtectControlGroups", "ProtectHome",
	"ProtectHostname", "ProtectKernelLogs", "ProtectKernelModules", "ProtectKernelTunables", "ProtectProc",
	"ProtectSystem", "RestrictAddressFamilies", "RestrictNamespaces", "RestrictRealtime", "RestrictSUIDSGID",
}

// accessLists are the settings that change the access to paths. Each path must exist, unless a "-" is before it.
var accessLists = []string{"ReadWritePaths", "ReadOnlyPaths", "InaccessiblePaths", "ExecPaths", "NoExecPaths"}

// systemFolders are needed to run almost any program.
var systemFolders = []string{"/dev", "/proc", "/sys", "/run", "/lib", "/lib64", "/usr/lib", "/usr/lib64"}

// isConfined reports whether the unit's commands have fewer rights than root has.
func (c *startCheck) isConfined() bool {
	hasSwitch := slices.ContainsFunc(sandboxSwitches, func(key string) bool { return unit.IsOn(c.Settings[key].Text) })
	paths := c.Listed("ReadOnlyPaths", "InaccessiblePaths", "NoExecPaths", "TemporaryFileSystem", "BindPaths")
	return hasSwitch || len(paths) > 0 || !c.runsAsRoot()
}

// sandboxPath returns the path in a word of a sandbox setting, without its prefixes and without what follows a colon.
func sandboxPath(word flags.Word) string {
	name, _, _ := strings.Cut(strings.TrimLeft(word.Text, "-+"), ":")
	return name
}

// bindTarget returns the place at which a word of BindPaths= mounts its source.
func bindTarget(word flags.Word) string {
	if parts := strings.Split(word.Text, ":"); len(parts) > 1 {
		return parts[1]
	}
	return sandboxPath(word)
}

// checkSandboxPaths checks that the paths exist which the sandbox is built from.
func (c *startCheck) checkSandboxPaths() {
	for _, word := range c.Listed(slices.Concat(accessLists, []string{"BindPaths"})...) {
		name := sandboxPath(word)
		switch {
		case strings.HasPrefix(word.Text, "-") || !unit.IsPlainPath(name):
			// The path is optional, or systemd ignores it.
		case c.createsFolder(c.Service, name):
		case !c.existsAtStart(name) && c.maySkipSandboxPath(word):
			c.dependsOn(word.Origin, "the sandbox path %s, missing so far", name)
		default:
			c.requirePath(word, name, "sandbox path")
		}
	}
	for _, word := range c.Lists["BindPaths"] {
		source := sandboxPath(word)
		target := bindTarget(word)
		if c.t.Files.Exists(source) && c.t.Files.Exists(target) && c.isFolder(source) != c.isFolder(target) {
			c.dependsOn(word.Origin, "a bind mount between a file and a folder")
		}
	}
}

// maySkipSandboxPath reports whether systemd may never look for a path. It drops an entry that another one makes
// redundant, and it builds little of the sandbox for a privileged command.
func (c *startCheck) maySkipSandboxPath(word flags.Word) bool {
	name := sandboxPath(word)
	protectsFolders := unit.IsOn(c.Settings["ProtectSystem"].Text) || unit.IsOn(c.Settings["ProtectHome"].Text)
	if c.Main.IsPrivileged() || protectsFolders && !slices.Contains(c.Lists["ReadWritePaths"], word) {
		return true
	}
	// An executable path only makes an exception to NoExecPaths=, and systemd may drop it where there is none.
	if slices.Contains(c.Lists["ExecPaths"], word) {
		return true
	}
	for _, other := range c.Listed(accessLists...) {
		if other != word && c.t.Files.IsWithin(name, sandboxPath(other)) {
			return true
		}
	}
	return slices.ContainsFunc(c.hiddenPaths(), func(hidden flags.Word) bool {
		overlaps := c.t.Files.IsWithin(name, hidden.Text) || c.t.Files.IsWithin(hidden.Text, name)
		isItself := hidden.Origin == word.Origin && hidden.Text == name
		return overlaps && !isItself
	})
}

// hiddenPaths lists the paths at which the service sees something other than the image's content, or nothing.
func (c *startCheck) hiddenPaths() []flags.Word {
	var hidden []flags.Word
	for _, word := range c.Listed("InaccessiblePaths", "TemporaryFileSystem") {
		hidden = append(hidden, flags.Words(word.Origin, sandboxPath(word))...)
	}
	for _, word := range c.Lists["BindPaths"] {
		if bindTarget(word) != sandboxPath(word) {
			hidden = append(hidden, flags.Words(word.Origin, bindTarget(word))...)
		}
	}
	if home := c.Settings["ProtectHome"]; unit.IsTrue(home.Text) || home.Text == "tmpfs" {
		hidden = append(hidden, flags.Words(home.Origin, "/home", "/root", "/run/user")...)
	}
	if tmp := c.Settings["PrivateTmp"]; unit.IsOn(tmp.Text) {
		hidden = append(hidden, flags.Words(tmp.Origin, "/tmp", "/var/tmp")...)
	}
	return hidden
}

// checkSandbox looks for a setting that hides kubelet, or something else that is needed to run it.
func (c *startCheck) checkSandbox() {
	programs := []string{c.d.Program, unit.ProgramPath(c.t, c.Main)}
	needed := slices.Concat(programs, systemFolders, []string{c.Settings["WorkingDirectory"].Text})
	for _, hidden := range c.hiddenPaths() {
		for _, name := range needed {
			if c.covers(hidden.Text, name) {
				c.dependsOn(hidden.Origin, "a sandbox setting that covers %s", name)
			}
		}
		// A sandbox path inside a hidden one may or may not be found, depending on the order of the mounts.
		for _, word := range c.Listed(accessLists...) {
			name := sandboxPath(word)
			if name != hidden.Text && !strings.HasPrefix(word.Text, "-") && c.covers(hidden.Text, name) {
				c.dependsOn(hidden.Origin, "a sandbox setting that covers %s", name)
			}
		}
	}
	for _, program := range programs {
		coversProgram := func(word flags.Word) bool { return c.covers(sandboxPath(word), program) }
		for _, word := range c.Lists["NoExecPaths"] {
			if coversProgram(word) && !slices.ContainsFunc(c.Lists["ExecPaths"], coversProgram) {
				c.dependsOn(word.Origin, "a sandbox setting that covers %s", program)
			}
		}
	}
}

// covers reports whether a path is in a folder, before or after links are followed.
func (c *startCheck) covers(folder, name string) bool {
	if !path.IsAbs(folder) || !path.IsAbs(name) {
		return false
	}
	resolvedName, _ := c.t.Files.Resolve(name)
	resolvedFolder, _ := c.t.Files.Resolve(folder)
	return c.t.Files.IsWithin(name, folder) || c.t.Files.IsWithin(resolvedName, resolvedFolder)
}
