package systemd

import (
	"path"
	"slices"
	"strings"

	"github.com/kubeletsvc/packer-plugin-kubelet/internal/base/pos"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/change/plan"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/finding"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/kubelet/flags"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/service/spec"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/service/systemd/unit"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/service/trace"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/target"
)

// volatileWiring warns if the flags arrive only through files that a reboot deletes.
func (l loaded) volatileWiring(t *target.Target, s spec.Spec) []finding.Finding {
	_, file := l.withoutVolatileWiring(t, s)
	if file == "" {
		return nil
	}
	return []finding.Finding{finding.WiringVolatile.
		At(pos.Origin{File: file}, "The flags arrive only through this file, which a reboot deletes.").
		Fixf("Move it to %s, or %s.", unit.AdminDir, trace.Reinstall)}
}

// isNeededButVolatile reports whether the start relies on an environment file that is there today, in a folder that
// a boot empties. An optional file matters only if it is a link to the flags file.
func (c *startCheck) isNeededButVolatile(file unit.EnvironmentFile) bool {
	isNeeded := !file.Optional || c.t.Files.Same(file.Text, c.s.FlagsFile)
	return isNeeded && c.dependsOnBoot(file.Text) && file.Text != c.environment.FaultFile
}

// volatileEnvironment warns of such a file if nothing is seen to write it again. A live probe cannot notice that.
func (c *startCheck) volatileEnvironment() []finding.Finding {
	var found []finding.Finding
	for _, file := range c.EnvironmentFiles {
		writesIt := func(other otherService) bool { return other.names(path.Base(file.Text)) }
		if !c.isNeededButVolatile(file) || c.tmpfilesCreates(file.Text) ||
			slices.ContainsFunc(c.servicesBeforeStart(), writesIt) {
			continue
		}
		found = append(found, finding.WiringVolatile.
			At(file.Origin, "The unit needs %s, which is in a folder that a reboot may empty.", file.Text).
			Fixf("Move the file to /etc, unless something writes it at each boot."))
	}
	return found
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
