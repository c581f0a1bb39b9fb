package check

import (
	"regexp"
	"slices"
	"strings"

	"github.com/kubeletsvc/packer-plugin-kubelet/internal/base/lazy"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/base/pos"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/finding"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/kubelet/flags"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/target"
)

// settingLines returns the lines of the files that are neither blank nor comments, without surrounding space.
// Pools share the result, so callers must not change it.
func settingLines(t *target.Target, names ...string) []flags.Word {
	type key string
	lines, _ := target.Reuse(t, key(strings.Join(names, "\n")), func(t *target.Target) ([]flags.Word, error) {
		var lines []flags.Word
		for _, name := range names {
			content, _ := t.Files.ReadFile(name)
			for i, line := range strings.Split(string(content), "\n") {
				if line = strings.TrimSpace(line); line != "" && line[0] != '#' && line[0] != ';' {
					lines = append(lines, flags.Word{Text: line, Origin: pos.Origin{File: name, Line: i + 1}})
				}
			}
		}
		return lines, nil
	})
	return lines
}

func anyContains(lines []flags.Word, needle string) bool {
	return slices.ContainsFunc(lines, func(line flags.Word) bool { return strings.Contains(line.Text, needle) })
}

// lastMatch returns the groups of a pattern's last match in the lines, and the place of that line.
func lastMatch(lines []flags.Word, pattern *regexp.Regexp) (last flags.Word) {
	for _, line := range lines {
		for _, match := range pattern.FindAllStringSubmatch(line.Text, -1) {
			last = flags.Word{Text: strings.Join(match[1:], ""), Origin: line.Origin}
		}
	}
	return last
}

// kernelCommandLines returns the lines from which boot loaders take the kernel's arguments. Later ones win.
func kernelCommandLines(t *target.Target) []flags.Word {
	return settingLines(t, t.Glob(
		"/boot/loader/entries/*.conf", "/boot/cmdline.txt", "/boot/firmware/cmdline.txt",
		"/etc/kernel/cmdline", "/etc/default/grub", "/etc/default/grub.d/*.cfg")...)
}

// serviceFiles lists the files that define a service under systemd or OpenRC. Later ones win.
func serviceFiles(t *target.Target, name string) []string {
	var units, dropIns []string
	for _, dir := range []string{"/lib", "/usr/lib", "/usr/local/lib", "/run", "/etc"} {
		units = append(units, dir+"/systemd/system/"+name+".service")
		dropIns = append(dropIns, dir+"/systemd/system/"+name+".service.d/*.conf")
	}
	found := t.Glob(append(units, "/etc/init.d/"+name)...)
	if len(found) == 0 {
		return nil
	}
	return append(found, t.Glob(append(dropIns, "/etc/conf.d/"+name)...)...)
}

func hasService(t *target.Target, name string) bool {
	if t.Windows != nil {
		service, err := t.Windows.Service(name)
		return err != nil || service != nil
	}
	return len(serviceFiles(t, name)) > 0
}

// isNamedAtBoot reports whether a word stands in something that runs at boot or before kubelet, which may then
// be what creates a file or a control group of that name.
func (p *pass) isNamedAtBoot(word string) bool {
	t := p.Target
	files := t.Glob("/etc/systemd/system/*.wants/*", "/etc/systemd/system/*.requires/*",
		"/etc/systemd/system/*.d/*.conf", "/etc/tmpfiles.d/*", "/usr/lib/tmpfiles.d/*", "/etc/runlevels/*/*",
		"/etc/local.d/*.start", "/etc/rc.local", "/etc/cgconfig.conf")
	for _, line := range settingLines(t, slices.Concat(files, serviceFiles(t, target.Service))...) {
		// kubelet's own flag only asks for the thing.
		if before, _, isNamed := strings.Cut(line.Text, word); isNamed && !kubeletsFlag().MatchString(before) {
			return true
		}
	}
	return slices.ContainsFunc(p.Unknowns, func(unknown finding.Unknown) bool {
		return slices.ContainsFunc(slices.Concat(unknown.Changes, unknown.Supplies), func(subject finding.Subject) bool {
			return strings.Contains(subject.Name, word)
		})
	})
}

var kubeletsFlag = lazy.Regexp(`--[a-z-]+[= ]["']?\S*$`)
