package systemd

import (
	"strings"

	"github.com/kubeletsvc/packer-plugin-kubelet/internal/flags"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/guest"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/manager"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/manager/systemd/unit"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/plan"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/report"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/spec"
)

// volatileWiring warns if the flags arrive only through files that a reboot deletes.
func (l loaded) volatileWiring(g *guest.Guest, s spec.Spec) []report.Finding {
	_, file := l.withoutVolatileWiring(g, s)
	if file == "" {
		return nil
	}
	return []report.Finding{report.WiringVolatile.
		Warnf(flags.Origin{File: file}, "The flags arrive only through this file, which a reboot deletes.").
		Fixf("Move it to %s, or %s.", unit.AdminDir, manager.Reinstall)}
}

// withoutVolatileWiring checks whether the flags arrive only through files under /run. If so, it returns a view of the
// guest without those files, and the name of one of them. Otherwise it returns the guest as it is, and "".
func (l loaded) withoutVolatileWiring(g *guest.Guest, s spec.Spec) (rebooted *guest.Guest, file string) {
	reboot := plan.New(g)
	for _, name := range append([]string{l.Fragment}, l.DropIns...) {
		if !isVolatile(name) {
			continue
		}
		if err := reboot.Add(plan.File{Path: name, Absent: true}); err == nil {
			file = name
		}
	}
	if file == "" || !l.passesFlags(g, s) {
		return g, ""
	}
	afterReboot, err := load(reboot.After)
	if err != nil || afterReboot.passesFlags(g, s) {
		return g, ""
	}
	return reboot.After, file
}

// isVolatile reports whether a unit file is gone after a reboot. Generators write their files again at each boot.
func isVolatile(name string) bool {
	return strings.HasPrefix(name, "/run/") && !strings.HasPrefix(name, "/run/systemd/generator")
}

func (l loaded) passesFlags(g *guest.Guest, s spec.Spec) bool {
	return l.reads(g, s.FlagsFile) && mentions(l.command(g), flags.Variable)
}
