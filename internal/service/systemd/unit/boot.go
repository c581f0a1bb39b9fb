package unit

import (
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/kubeletsvc/packer-plugin-kubelet/internal/base/pos"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/kubelet/flags"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/target"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/target/tree"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/target/unitfile"
)

// linkFolders maps the suffix of a folder such as multi-user.target.wants to the setting that its links add to.
var linkFolders = map[string]string{".wants": "Wants", ".requires": "Requires", ".upholds": "Upholds"}

// PullingKeys are the settings by which one unit starts another.
var PullingKeys = []string{"Wants", "Requires", "BindsTo", "Upholds"}

// bootTargets are reached at every normal boot.
var bootTargets = []string{
	"default.target", "multi-user.target", "basic.target", "sysinit.target", "local-fs.target", "paths.target",
}

// Links lists the links by which other units pull this one in.
func (x *Index) Links(name string) []string {
	var links []string
	for _, dir := range slices.Sorted(maps.Keys(x.subdirs)) {
		link := path.Join(dir, name)
		if path.Ext(dir) != ".d" && x.isDependencyLink(link) {
			links = append(links, link)
		}
	}
	return links
}

// linksIn lists the units that have a link in a folder such as /etc/systemd/system/multi-user.target.wants.
func (x *Index) linksIn(dir string) []flags.Word {
	if !x.subdirs[dir] {
		return nil
	}
	var units []flags.Word
	entries, _ := x.files.ReadDir(dir)
	for _, entry := range entries {
		if link := path.Join(dir, entry.Name); x.isDependencyLink(link) {
			units = append(units, flags.Word{Text: entry.Name, Origin: pos.Origin{File: link}})
		}
	}
	return units
}

// isDependencyLink is false for a link to /dev/null, which cancels a dependency.
func (x *Index) isDependencyLink(name string) bool {
	info, err := x.files.Lstat(name)
	return err == nil && info.Link != "" && info.Link != tree.Null
}

// survivesReboot is false for a file under /run, which starts empty at each boot.
func survivesReboot(file string) bool { return !strings.HasPrefix(file, "/run/") }

// StartsAtBoot reports whether a unit is enabled, or is started by a unit that is.
func (x *Index) StartsAtBoot(name string) bool {
	if slices.ContainsFunc(x.Links(name), survivesReboot) {
		return true
	}
	// This reads every unit that a boot starts, and a service is resolved several times.
	type key struct{}
	started, _ := tree.Reuse(x.files, key{}, func(files *tree.Tree) ([]string, error) {
		index, err := NewIndex(files)
		if err != nil {
			return nil, err
		}
		return index.StartedWith(), nil
	})
	id, _ := x.fragment(name)
	return slices.Contains(started, id)
}

// StartedWith lists, by their real names, the units that run once the machine has booted and these have been started.
func (x *Index) StartedWith(names ...string) []string {
	pending := slices.Concat(bootTargets, names)
	for dir := range x.subdirs {
		if path.Ext(dir) != ".d" && survivesReboot(dir) {
			pending = append(pending, flags.Texts(x.linksIn(dir))...)
		}
	}
	started := map[string]bool{}
	for ; len(pending) > 0; pending = pending[1:] {
		id, _ := x.fragment(pending[0])
		if !started[id] {
			started[id] = true
			pending = append(pending, x.startedBy(id)...)
		}
	}
	return slices.Sorted(maps.Keys(started))
}

// startedBy lists the units that the settings of one unit start.
func (x *Index) startedBy(id string) []string {
	_, fragment := x.fragment(id)
	if fragment != "" && !x.Usable(id) {
		return nil
	}
	files, _, _ := x.dropIns(id)
	if fragment != "" {
		files = slices.Insert(files, 0, fragment)
	}
	var names []string
	// A path unit starts the service of its own name, unless Unit= names another.
	triggered := strings.TrimSuffix(id, ".path") + ".service"
	for _, file := range files {
		if !survivesReboot(file) {
			continue
		}
		content, _ := x.files.ReadFile(file)
		for _, d := range unitfile.Parse(file, string(content)) {
			if d.Section == "Unit" && slices.Contains(PullingKeys, d.Key) {
				names = append(names, strings.Fields(d.Value)...)
			}
			if d.Section == "Path" && d.Key == "Unit" {
				triggered = d.Value
			}
		}
	}
	if fragment != "" && path.Ext(id) == ".path" {
		names = append(names, triggered)
	}
	return names
}

// WithoutVolatileWiring checks whether the flags arrive only through files under /run. If so, it returns a view of the
// guest without those files, and the name of one of them. Otherwise it returns the guest as it is, and "".
func (k Kubelet) WithoutVolatileWiring(t *target.Target, flagsFile string) (rebooted *target.Target, file string) {
	reboot := t.Overlay()
	for _, name := range append([]string{k.Fragment}, k.DropIns...) {
		// Generators write their files again at each boot.
		isVolatile := !survivesReboot(name) && !strings.HasPrefix(name, "/run/systemd/generator")
		if isVolatile && reboot.Write.Remove(name) == nil {
			file = name
		}
	}
	if file == "" || !k.passesFlags(flagsFile) {
		return t, ""
	}
	afterReboot, err := LoadKubelet(reboot.Target)
	if err != nil || afterReboot.passesFlags(flagsFile) {
		return t, ""
	}
	return reboot.Target, file
}

func (k Kubelet) passesFlags(flagsFile string) bool {
	return k.Reads(flagsFile) && k.Main.Mentions(flags.Variable)
}
