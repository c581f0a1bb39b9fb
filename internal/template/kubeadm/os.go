package kubeadm

import (
	"cmp"
	"slices"
	"strings"

	"github.com/kubeletsvc/packer-plugin-kubelet/internal/base/lazy"
)

// osFromMachine reads the operating system from a provider's machine, machine template or machine pool.
func osFromMachine(machine *value) OS {
	spec := firstOf(machine.get("spec", "template", "spec"), machine.get("spec", "template"), machine.get("spec"))
	named := OS(strings.ToLower(cmp.Or(spec.str("osDisk", "osType"), spec.str("os"))))
	if named == Linux || named == Windows {
		return named
	}
	return ""
}

var (
	drivePath      = lazy.Regexp(`^[A-Za-z]:[/\\]`)
	windowsCommand = lazy.Regexp(`(?i)^(powershell|nssm|cmd)(\.exe)? `)
	linuxCommand   = lazy.Regexp(`^(sudo|bash|systemctl|hostnamectl|swapoff|modprobe|sysctl) `)
)

// osFromSpec tells the operating system from what only one of the two would have.
func osFromSpec(o *Object) OS {
	if o.Roles[0] != Worker || o.spec.str("format") == "ignition" {
		return Linux
	}
	socket := o.spec.str("joinConfiguration", "nodeRegistration", "criSocket")
	commands := slices.Concat(o.spec.list("preKubeadmCommands"), o.spec.list("postKubeadmCommands"))
	runs := func(pattern lazy.Pattern) bool {
		return slices.ContainsFunc(commands, func(command *value) bool { return pattern().MatchString(command.text) })
	}
	hasDrive := slices.ContainsFunc(o.files, func(file fileEntry) bool { return drivePath().MatchString(file.path) })
	switch {
	case strings.HasPrefix(socket, "unix:"):
		return Linux
	case strings.HasPrefix(socket, "npipe:") || hasDrive || runs(windowsCommand):
		return Windows
	case runs(linuxCommand):
		return Linux
	}
	return ""
}
