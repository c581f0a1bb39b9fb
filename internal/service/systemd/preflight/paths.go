package preflight

import (
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/kubeletsvc/packer-plugin-kubelet/internal/kubelet/flags"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/service/systemd/unit"
)

// checkPaths checks the files and folders that systemd opens before it runs a command.
func (c *startCheck) checkPaths() {
	c.checkWorkingDirectory()
	c.checkInput()
	c.checkOutput("StandardOutput")
	c.checkOutput("StandardError")
	c.checkCredentials()
	c.checkSandboxPaths()
	for _, folder := range managedFolders(c.Service) {
		if c.t.Files.Exists(folder.Text) && !c.isFolder(folder.Text) {
			c.dependsOn(folder.Origin, "a folder that systemd must create in place of the file %s", folder.Text)
		}
	}
	c.checkRemovedPaths()
}

// requirePath checks that a path exists at the start. The role says what the unit needs it for, as in "log folder".
func (c *startCheck) requirePath(setting flags.Word, name, role string) {
	if setting.Computed || !unit.IsPlainPath(name) {
		c.dependsOn(setting.Origin, "the %s %s", role, name)
		return
	}
	name = path.Clean(name)
	c.neededPaths = append(c.neededPaths, name)
	switch {
	case c.t.Files.Exists(name) && c.dependsOnBoot(name):
		c.dependsOn(setting.Origin, "the %s %s, which a reboot may remove", role, name)
	case c.existsAtStart(name):
	case c.pathMayAppear(name):
		c.dependsOn(setting.Origin, "the %s %s, missing so far", role, name)
	default:
		c.fail(setting.Origin, fmt.Sprintf("the %s %s does not exist", role, name), "Create it, or correct this line.")
	}
}

// requireFolder is requirePath for a path that must be a folder.
func (c *startCheck) requireFolder(setting flags.Word, name, role string) {
	if unit.IsPlainPath(name) && c.t.Files.Exists(name) && !c.isFolder(name) {
		c.fail(setting.Origin, fmt.Sprintf("the %s %s is not a folder", role, name), "Correct this line.")
		return
	}
	c.requirePath(setting, name, role)
}

func (c *startCheck) isFolder(name string) bool {
	info, err := c.t.Files.Stat(name)
	return err == nil && info.Mode.IsDir()
}

// folderRoots maps each setting that makes systemd create folders to the place where it creates them.
var folderRoots = map[string]string{
	"RuntimeDirectory":       "/run",
	"StateDirectory":         "/var/lib",
	"CacheDirectory":         "/var/cache",
	"LogsDirectory":          "/var/log",
	"ConfigurationDirectory": "/etc",
}

// managedFolders lists the folders that systemd creates for a service.
func managedFolders(service *unit.Service) []flags.Word {
	var folders []flags.Word
	for _, key := range slices.Sorted(maps.Keys(folderRoots)) {
		for _, word := range service.Lists[key] {
			name, _, _ := strings.Cut(word.Text, ":")
			if !path.IsAbs(name) { // systemd ignores an absolute path here.
				word.Text = path.Join(folderRoots[key], name)
				folders = append(folders, word)
			}
		}
	}
	return folders
}

// createsFolder reports whether systemd creates a folder for a service, either for its own sake or as a parent.
func (c *startCheck) createsFolder(service *unit.Service, name string) bool {
	return slices.ContainsFunc(managedFolders(service), func(folder flags.Word) bool {
		return c.t.Files.IsWithin(folder.Text, name)
	})
}

func (c *startCheck) checkWorkingDirectory() {
	setting := c.Settings["WorkingDirectory"]
	isNeeded := setting.Text != "" && !strings.HasPrefix(setting.Text, "-")
	isRootsHome := setting.Text == "~" && c.runsAsRoot()
	if isNeeded && !isRootsHome && !c.createsFolder(c.Service, setting.Text) {
		c.requireFolder(setting, setting.Text, "working folder")
	}
}

func (c *startCheck) checkInput() {
	setting := c.Settings["StandardInput"]
	name, isFile := strings.CutPrefix(setting.Text, "file:")
	switch {
	case setting.Text == "" || setting.Text == "null" || setting.Text == "data":
	case !isFile || setting.Text == c.Settings["StandardOutput"].Text:
		// systemd creates an input file that is also the output, and other kinds of input need a terminal or a socket.
		c.dependsOn(setting.Origin, "the setting StandardInput=")
	default:
		c.requirePath(setting, name, "input file")
	}
}

// safeOutputs are the values of StandardOutput= and StandardError= that need nothing of the image.
var safeOutputs = []string{
	"", "inherit", "null", "journal", "journal+console", "kmsg", "kmsg+console", "syslog", "syslog+console",
}

func (c *startCheck) checkOutput(key string) {
	setting := c.Settings[key]
	if slices.Contains(safeOutputs, setting.Text) {
		return
	}
	mode, name, _ := strings.Cut(setting.Text, ":")
	isFile := mode == "file" || mode == "append" || mode == "truncate"
	resolved, err := c.t.Files.Resolve(name)
	switch {
	case !isFile || !unit.IsPlainPath(name) || err != nil:
		c.dependsOn(setting.Origin, "the setting %s=", key)
	case c.isFolder(resolved):
		c.fail(setting.Origin, "the log file "+name+" is a folder", "Name a file in that folder.")
	default:
		// LogsDirectory= is not enough for a missing folder: systemd 252 opens the file before it creates the folder.
		c.requireFolder(setting, path.Dir(resolved), "log folder")
	}
}

func (c *startCheck) checkCredentials() {
	for _, credential := range c.Lists["LoadCredential"] {
		id, source, _ := strings.Cut(credential.Text, ":")
		hasFallback := slices.ContainsFunc(c.Lists["SetCredential"], func(fallback flags.Word) bool {
			return strings.HasPrefix(fallback.Text, id+":")
		})
		switch {
		case hasFallback:
		case path.IsAbs(source):
			c.requirePath(credential, source, "credential file")
		default:
			c.dependsOn(credential.Origin, "a credential that systemd looks up at the start")
		}
	}
}

// checkRemovedPaths looks for a hook that may take away something that systemd needs again for the next command.
func (c *startCheck) checkRemovedPaths() {
	for _, step := range c.steps {
		if step.IsDependency {
			continue
		}
		for _, needed := range c.neededPaths {
			if step.Changes(needed) {
				c.dependsOn(step.Origin, "an earlier command that may remove %s", needed)
			}
		}
		for _, file := range c.EnvironmentFiles {
			if !file.Optional && step.Changes(file.Text) {
				c.dependsOn(step.Origin, "an earlier command that may change an environment file")
			}
		}
	}
}
