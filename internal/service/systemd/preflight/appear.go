package preflight

import (
	"path"
	"slices"
	"strings"

	"github.com/kubeletsvc/packer-plugin-kubelet/internal/kubelet/flags"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/service/systemd/unit"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/target"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/target/mounts"
)

// This file answers one question: may something that the image lacks be there by the time that kubelet starts? If so,
// its absence leaves the start unknown, and is not an obstacle.

// alwaysPresent lists paths that every booted machine has, though an unbooted tree lacks them.
var alwaysPresent = []string{
	"/dev", "/dev/null", "/dev/kmsg", "/dev/shm", "/proc", "/proc/sys", "/run", "/run/systemd", "/sys", "/sys/fs",
	"/sys/fs/cgroup", "/sys/kernel", "/tmp",
}

// filledAtBoot lists the folders whose content an image does not show.
var filledAtBoot = []string{"/dev", "/proc", "/run", "/sys", "/tmp", "/var/run", "/var/lock"}

// dependsOnBoot reports whether a path is in a folder that each boot fills anew, so that today's files say nothing.
func (c *startCheck) dependsOnBoot(name string) bool {
	resolved, _ := c.t.Files.Resolve(name)
	if slices.Contains(alwaysPresent, name) || slices.Contains(alwaysPresent, resolved) {
		return false
	}
	holdsIt := func(folder string) bool {
		return c.t.Files.IsWithin(name, folder) || c.t.Files.IsWithin(resolved, folder)
	}
	return slices.ContainsFunc(filledAtBoot, holdsIt) && !c.t.Files.IsWithin(c.s.FlagsFile, name)
}

// existsAtStart reports whether a path is certain to exist when kubeadm starts kubelet.
func (c *startCheck) existsAtStart(name string) bool {
	kubeadmFiles := []string{c.s.FlagsFile, target.ConfigFile}
	if !c.t.Joined() {
		kubeadmFiles = append(kubeadmFiles, target.JoinFiles...)
	}
	isInside := func(file string) bool { return c.t.Files.IsWithin(file, name) }
	return c.t.Files.Exists(name) || slices.Contains(alwaysPresent, name) || slices.ContainsFunc(kubeadmFiles, isInside)
}

// anythingMayAppear reports whether something that we cannot read could supply any missing path or account.
func (c *startCheck) anythingMayAppear() bool {
	// Under another root folder, paths do not mean what they mean here.
	if c.Settings["RootDirectory"].Text != "" || c.Settings["RootImage"].Text != "" {
		return true
	}
	// cloud-init applies a configuration that is not in the image, at the first boot.
	if c.t.Files.Exists("/etc/cloud/cloud.cfg") && !c.t.Joined() {
		return true
	}
	// An ordinary hook fails for the same reason as kubelet would. A privileged one may run, and repair the lack.
	return slices.ContainsFunc(c.Hooks, c.runsPrivileged)
}

// pathMayAppear reports whether a missing path may be created before the start.
func (c *startCheck) pathMayAppear(name string) bool {
	resolved, err := c.t.Files.Resolve(name)
	return err != nil || c.anythingMayAppear() || c.somethingCreates(name) || c.somethingCreates(resolved)
}

func (c *startCheck) somethingCreates(name string) bool {
	holdsIt := func(folder string) bool { return c.t.Files.IsWithin(name, folder) }
	kubeadmFolders := []string{path.Dir(target.ConfigFile), path.Dir(target.Kubeconfig)}
	switch {
	case slices.ContainsFunc(filledAtBoot, holdsIt):
		return true
	case slices.ContainsFunc(kubeadmFolders, holdsIt) && !c.t.Joined():
		return true
	case c.createsFolder(c.Service, name) || c.tmpfilesCreates(name) || c.mountSupplies(name):
		return true
	}
	return slices.ContainsFunc(c.otherServices(), func(other otherService) bool {
		// A daemon makes folders of its own name without saying so in its unit, as in /var/lib/containerd.
		ownsIt := slices.Contains(strings.Split(name, "/"), strings.TrimSuffix(other.name, ".service"))
		namesIt := other.names(path.Dir(name)) && other.names(path.Base(name))
		return ownsIt || namesIt || c.createsFolder(other.Service, name)
	})
}

// tmpfilesCreates reports whether a line of tmpfiles.d may create a path at boot.
func (c *startCheck) tmpfilesCreates(name string) bool {
	for _, fields := range c.configLines("tmpfiles.d") {
		action := fields[0]
		target := strings.Trim(fields[1], `"'`)
		copiesOrLinksFolder := strings.ContainsAny(action, "CL") && c.t.Files.IsWithin(name, target)
		matchesAfterSpecifier := strings.HasPrefix(target, "%") && strings.Contains(target, "/"+path.Base(name))
		if c.t.Files.IsWithin(target, name) || copiesOrLinksFolder || matchesAfterSpecifier {
			return true
		}
	}
	return false
}

// mountSupplies reports whether a path is on a file system that is mounted at boot, or leads to one.
func (c *startCheck) mountSupplies(name string) bool {
	for _, point := range mounts.FstabPoints(c.t.Files) {
		if c.t.Files.IsWithin(name, point) || c.t.Files.IsWithin(point, name) {
			return true
		}
	}
	toUnitName := strings.NewReplacer("-", `\x2d`, "/", "-")
	for dir := name; dir != "/"; dir = path.Dir(dir) {
		if c.Index.Has(toUnitName.Replace(dir[1:]) + ".mount") {
			return true
		}
	}
	return false
}

// configLines returns the fields of each line in a family of folders such as tmpfiles.d. Each has at least two.
func (c *startCheck) configLines(folder string) [][]string {
	var lines [][]string
	for _, file := range c.Index.ConfigFiles(folder) {
		content, _ := c.t.Files.ReadFile(file)
		for line := range strings.Lines(string(content)) {
			if fields := strings.Fields(line); len(fields) >= 2 && !strings.HasPrefix(fields[0], "#") {
				lines = append(lines, fields)
			}
		}
	}
	return lines
}

// otherService is a service that may have run by the time that kubelet starts.
type otherService struct {
	*unit.Service
	commandText
	name string
}

func (c *startCheck) loadOtherServices() []otherService {
	var others []otherService
	for _, name := range c.Index.StartedWith(flags.Texts(c.Listed(unit.PullingKeys...))...) {
		if path.Ext(name) != ".service" {
			continue
		}
		if service, err := c.Index.Load(name); err == nil && service.Fragment != c.Fragment {
			others = append(others, otherService{service, commandText(unit.TextOf(c.t, service.AllCommands()...)), name})
		}
	}
	return others
}
