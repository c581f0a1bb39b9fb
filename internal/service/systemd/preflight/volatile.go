package preflight

import (
	"path"
	"slices"

	"github.com/kubeletsvc/packer-plugin-kubelet/internal/finding"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/service/systemd/unit"
)

// isNeededButVolatile reports whether the start relies on an environment file that is there today, in a folder that
// a boot empties. An optional file matters only if it is a link to the flags file.
func (c *startCheck) isNeededButVolatile(file unit.EnvironmentFile) bool {
	isNeeded := !file.Optional || c.t.Files.Same(file.Text, c.s.FlagsFile)
	return isNeeded && c.dependsOnBoot(file.Text) && file.Text != c.Variables.FaultFile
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
