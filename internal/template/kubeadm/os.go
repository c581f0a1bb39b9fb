package kubeadm

import (
	"cmp"
	"slices"
	"strings"

	"github.com/kubeletsvc/packer-plugin-kubelet/internal/base/lazy"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/base/yamltree"
)

// osFromMachine reads the operating system from a provider's machine, machine template or machine pool.
func osFromMachine(machine *yamltree.Node) OS {
	spec := yamltree.FirstOf(machine.Get("spec", "template", "spec"), machine.Get("spec", "template"), machine.Get("spec"))
	named := OS(strings.ToLower(cmp.Or(spec.Str("osDisk", "osType"), spec.Str("os"))))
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
	if o.Roles[0] != Worker || o.spec.Str("format") == "ignition" {
		return Linux
	}
	socket := o.spec.Str("joinConfiguration", "nodeRegistration", "criSocket")
	commands := slices.Concat(o.spec.List("preKubeadmCommands"), o.spec.List("postKubeadmCommands"))
	runs := func(pattern lazy.Pattern) bool {
		return slices.ContainsFunc(commands, func(command *yamltree.Node) bool { return pattern().MatchString(command.Text) })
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
