package systemd

import (
	"strings"

	"github.com/kubeletsvc/packer-plugin-kubelet/internal/flags"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/manager/systemd/unit"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/plan"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/report"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/spec"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/target"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/trace"
)

// volatileWiring warns if the flags arrive only through files that a reboot deletes.
func (l loaded) volatileWiring(t *target.Target, s spec.Spec) []report.Finding {
	_, file := l.withoutVolatileWiring(t, s)
	if file == "" {
		return nil
	}
	return []report.Finding{report.WiringVolatile.
		Warnf(flags.Origin{File: file}, "The flags arrive only through this file, which a reboot deletes.").
		Fixf("Move it to %s, or %s.", unit.AdminDir, trace.Reinstall)}
}

// withoutVolatileWiring checks whether the flags arrive only through files under /run. If so, it returns a view of the
// guest without those files, and the name of one of them. Otherwise it returns the guest as it is, and "".
func (l loaded) withoutVolatileWiring(t *target.Target, s spec.Spec) (rebooted *target.Target, file string) {
	reboot := plan.New(t)
	for _, name := range append([]string{l.Fragment}, l.DropIns...) {
		if !isVolatile(name) {
			continue
		}
		if err := reboot.Add(plan.File{Path: name, Absent: true}); err == nil {
			file = name
		}
	}
	if file == "" || !l.passesFlags(t, s) {
		return t, ""
	}
	afterReboot, err := load(reboot.After)
	if err != nil || afterReboot.passesFlags(t, s) {
		return t, ""
	}
	return reboot.After, file
}

// isVolatile reports whether a unit file is gone after a reboot. Generators write their files again at each boot.
func isVolatile(name string) bool {
	return strings.HasPrefix(name, "/run/") && !strings.HasPrefix(name, "/run/systemd/generator")
}

func (l loaded) passesFlags(t *target.Target, s spec.Spec) bool {
	return l.reads(t, s.FlagsFile) && mentions(l.command(t), flags.Variable)
}
