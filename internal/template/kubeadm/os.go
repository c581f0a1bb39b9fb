package kubeadm

import (
	"cmp"
	"slices"
	"strings"

	"github.com/kubeletsvc/packer-plugin-kubelet/internal/base/lazy"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/base/yamltree"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/target"
)

// osFromMachine reads the operating system from a provider's machine, machine template or machine pool.
func osFromMachine(machine *yamltree.Node) target.OS {
	spec := yamltree.FirstOf(machine.Get("spec", "template", "spec"), machine.Get("spec", "template"), machine.Get("spec"))
	name := strings.ToLower(cmp.Or(spec.Str("osDisk", "osType"), spec.Str("os")))
	return map[string]target.OS{"linux": target.Linux, "windows": target.Windows}[name]
}

var (
	drivePath      = lazy.Regexp(`^[A-Za-z]:[/\\]`)
	windowsCommand = lazy.Regexp(`(?i)^(powershell|nssm|cmd)(\.exe)? `)
	linuxCommand   = lazy.Regexp(`^(sudo|bash|systemctl|hostnamectl|swapoff|modprobe|sysctl) `)
)

// osFromSpec tells the operating system from what only one of the two would have.
func osFromSpec(o *Object) target.OS {
	if o.Roles[0] != Worker || o.IsIgnition() {
		return target.Linux
	}
	socket := o.spec.Str("joinConfiguration", "nodeRegistration", "criSocket")
	commands := slices.Concat(o.spec.List("preKubeadmCommands"), o.spec.List("postKubeadmCommands"))
	runs := func(pattern lazy.Pattern) bool {
		return slices.ContainsFunc(commands, func(command *yamltree.Node) bool { return pattern().MatchString(command.Text) })
	}
	hasDrive := slices.ContainsFunc(o.files, func(file fileEntry) bool { return drivePath().MatchString(file.path) })
	switch {
	case strings.HasPrefix(socket, "unix:"):
		return target.Linux
	case strings.HasPrefix(socket, "npipe:") || hasDrive || runs(windowsCommand):
		return target.Windows
	case runs(linuxCommand):
		return target.Linux
	}
	return target.OS{}
}
