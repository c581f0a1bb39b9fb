package preflight

import (
	"fmt"
	"maps"
	"path"
	"slices"

	"github.com/kubeletsvc/packer-plugin-kubelet/internal/finding"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/service/systemd/unit"
)

func (c *startCheck) checkEnvironmentFiles() {
	const unknown = "an environment file that only the booted node has"
	for _, file := range c.EnvironmentFiles {
		if file.Computed {
			c.dependsOn(file.Origin, unknown)
		}
		if c.isNeededButVolatile(file) {
			c.dependsOn(file.Origin, "the environment file %s, which a reboot may remove", file.Text)
		}
	}
	switch fault := c.Variables.Fault; {
	case fault.Text == "":
	case c.othersMayWrite(c.Variables.FaultFile):
		c.dependsOn(fault.Origin, unknown)
	default:
		c.fail(fault.Origin, fault.Text, `Correct the file, or make it optional with a "-" before its path.`)
	}
}

// othersMayWrite reports whether a dependency or the boot may supply an environment file. The unit's own hooks cannot,
// because they need it in order to start.
func (c *startCheck) othersMayWrite(file string) bool {
	if slices.ContainsFunc(c.steps, func(s step) bool { return s.IsDependency && s.Makes(file) }) {
		return true
	}
	namesIt := func(other otherService) bool { return other.names(file) }
	return !c.t.Files.Exists(file) &&
		(c.dependsOnBoot(file) || c.tmpfilesCreates(file) || slices.ContainsFunc(c.otherServices(), namesIt))
}

// isNeededButVolatile reports whether the start relies on an environment file that is there today, in a folder that
// a boot empties. An optional file matters only if it is a link to the flags file.
func (c *startCheck) isNeededButVolatile(file unit.EnvironmentFile) bool {
	isNeeded := !file.Optional || c.t.Files.Same(file.Text, c.s.FlagsFile)
	return isNeeded && c.dependsOnBoot(file.Text) && file.Text != c.Variables.FaultFile
}

// noteVolatileEnvironment warns of such a file if nothing is seen to write it again. A live probe cannot notice that.
func (c *startCheck) noteVolatileEnvironment() {
	for _, file := range c.EnvironmentFiles {
		writesIt := func(other otherService) bool { return other.names(path.Base(file.Text)) }
		if c.isNeededButVolatile(file) && !c.tmpfilesCreates(file.Text) && !slices.ContainsFunc(c.otherServices(), writesIt) {
			c.d.Note(finding.WiringVolatile.
				At(file.Origin, "The unit needs %s, which is in a folder that a reboot may empty.", file.Text).
				Fixf("Move the file to /etc, unless something writes it at each boot."))
		}
	}
}

// Linux refuses to run a program whose arguments and environment are too large; see execve(2).
const (
	// maxStringSize is MAX_ARG_STRLEN with pages of 4 KiB. It limits each argument, and each variable with its name.
	maxStringSize = 128 << 10
	// maxTotalSize is a quarter of the default stack limit. It limits all the strings and their pointers together.
	maxTotalSize = 2 << 20
	pointerSize  = 8
	// systemdsShare is more than the program's path and the variables that systemd adds will take.
	systemdsShare = 8 << 10
)

// checkSizes checks the command line and the environment against the kernel's limits.
func (c *startCheck) checkSizes() {
	total := 0
	for _, name := range slices.Sorted(maps.Keys(c.Variables.Values)) {
		value := c.Variables.Values[name]
		size := len(name + "=" + value.Text + "\x00")
		total += size + pointerSize
		if size > maxStringSize {
			c.fail(value.Origin, tooLarge("the variable "+name, size, maxStringSize),
				"Shorten it, for example by moving settings to kubelet's configuration file.")
			return
		}
	}
	for _, arg := range c.Main.Args(c.Variables) {
		size := len(arg.Text + "\x00")
		total += size + pointerSize
		if size > maxStringSize {
			c.fail(arg.Origin, tooLarge("an argument", size, maxStringSize), "Shorten it.")
			return
		}
	}
	// Another stack limit changes the total that is allowed, and checkOtherSettings cannot vouch for that setting.
	if total > maxTotalSize && c.Settings["LimitSTACK"].Text == "" {
		c.fail(c.Main.Origin, tooLarge("the command with its environment", total, maxTotalSize),
			"Shorten them, for example by moving settings to kubelet's configuration file.")
	} else if total > maxTotalSize-systemdsShare {
		c.dependsOn(c.Main.Origin, "a command line that is close to the kernel's size limit")
	}
}

func tooLarge(what string, size, limit int) string {
	return fmt.Sprintf("%s takes %d bytes and Linux allows %d", what, size, limit)
}
