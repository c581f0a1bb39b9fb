package preflight

import (
	"fmt"
	"maps"
	"slices"
)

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
	for _, arg := range c.main.Args(c.Variables) {
		size := len(arg.Text + "\x00")
		total += size + pointerSize
		if size > maxStringSize {
			c.fail(arg.Origin, tooLarge("an argument", size, maxStringSize), "Shorten it.")
			return
		}
	}
	// Another stack limit changes the total that is allowed, and checkOtherSettings cannot vouch for that setting.
	if total > maxTotalSize && c.Settings["LimitSTACK"].Text == "" {
		c.fail(c.main.Origin, tooLarge("the command with its environment", total, maxTotalSize),
			"Shorten them, for example by moving settings to kubelet's configuration file.")
	} else if total > maxTotalSize-systemdsShare {
		c.dependsOn(c.main.Origin, "a command line that is close to the kernel's size limit")
	}
}

func tooLarge(what string, size, limit int) string {
	return fmt.Sprintf("%s takes %d bytes and Linux allows %d", what, size, limit)
}
