package script

import (
	"path"
	"slices"
	"strings"

	"github.com/kubeletsvc/packer-plugin-kubelet/internal/base/lazy"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/base/pos"
)

// Loss is a command's putting kubelet, kubeadm or a container runtime out of use, which no later command undoes.
type Loss struct {
	At pos.Origin
	// Program is the usual name, such as crio.
	Program string
	// How is a verb that takes the program as its object, such as "stops".
	How string
	// File is set if that file of the program is certain to be useless.
	File string
}

const joinPrograms = `kubelet|kubeadm|containerd|cri-?o|(?:cri-)?docker`

var (
	// joinProgram matches the name of such a program's file, service or package.
	joinProgram = lazy.Regexp(`^(` + joinPrograms + `)(d|\.io|-ce|\.service|\*|=.*)?$`)
	// packageName matches the start of kubelet=1.34.3, kubelet_1.34.3_amd64.deb or containerd-2.1.0.tar.gz.
	packageName = lazy.Regexp(joinPrograms + `|kubernetes-(node|server)|zram|swap`)
)

// programIn returns the program that a package or an archive of this name holds, or "" if it is of no interest.
func programIn(name string) string {
	return strings.ReplaceAll(packageName().FindString(path.Base(name)), "cri-o", "crio")
}

// lose records a loss, and reports whether the name is that of a program which a join needs.
func (m *Machine) lose(name, how, file string) bool {
	if !joinProgram().MatchString(name) {
		return false
	}
	if m.Unsure {
		file = ""
		m.needMissed()
	}
	m.Losses = append(m.Losses, Loss{m.At, programIn(name), how, file})
	return true
}

// regain forgets the losses of a program that a command may install again.
func (m *Machine) regain(name string) {
	m.Losses = slices.DeleteFunc(m.Losses, func(loss Loss) bool { return loss.Program == programIn(name) })
}

// Control records a verb such as stop or restart for a service. kubeadm itself starts kubelet.
func (m *Machine) Control(verb, service string) {
	const stops = "stops"
	switch {
	case verb == "stop" && programIn(service) != "kubelet":
		m.lose(service, stops, "")
	case strings.HasSuffix(verb, "start"):
		m.Losses = slices.DeleteFunc(m.Losses, func(loss Loss) bool {
			return loss.How == stops && loss.Program == programIn(service)
		})
	}
}
