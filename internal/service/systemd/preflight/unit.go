package preflight

import (
	"slices"
	"strings"

	"github.com/kubeletsvc/packer-plugin-kubelet/internal/finding"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/kubelet/flags"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/service/systemd/unit"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/service/trace"
)

func (c *startCheck) checkUnit() {
	if c.Fault.Text != "" {
		c.obstacles = append(c.obstacles,
			finding.ServiceBroken.At(c.Fault.Origin, "systemd refuses to load the unit: %s.", c.Fault.Text).
				Fixf("Correct that line, or %s.", trace.Reinstall))
	}
	if setting := c.UnitSettings["RefuseManualStart"]; unit.IsTrue(setting.Text) {
		c.obstacles = append(c.obstacles,
			finding.ServiceBroken.At(setting.Origin, "systemd will not let kubeadm restart the unit.").
				Fixf("Remove RefuseManualStart=."))
	}
	if setting := c.UnitSettings["StopWhenUnneeded"]; unit.IsTrue(setting.Text) {
		c.dependsOn(setting.Origin, "whether another unit needs it")
	}
	if c.Main.RunsInShell() || c.usesOwnSearchPath(c.Main) {
		c.dependsOn(c.Main.Origin, "a shell or a search path")
	}
}

func (c *startCheck) checkDependencies() {
	conflicts := flags.Texts(c.Lists["Conflicts"])
	for _, needed := range c.Listed("Requires", "BindsTo", "Requisite") {
		if !c.Index.Usable(needed.Text) {
			const message = "The unit requires %s, which is missing or masked, so it cannot start."
			c.obstacles = append(c.obstacles, finding.RuntimeMissing.At(needed.Origin, message, needed.Text).
				Lacking(finding.Service(strings.TrimSuffix(needed.Text, ".service"))).
				Fixf("Install or unmask %s, or correct the name.", needed.Text))
		}
		if slices.Contains(conflicts, needed.Text) {
			c.dependsOn(needed.Origin, "a unit that it both requires and conflicts with")
		}
	}
	// Requisite= does not start the other unit, but fails unless that is running already.
	for _, needed := range c.Lists["Requisite"] {
		if !c.Index.StartsAtBoot(needed.Text) {
			c.dependsOn(needed.Origin, "whether %s is running already", needed.Text)
		}
	}
}

// checkConditions leaves the start unknown for each condition that is not known to hold. None is a certain obstacle,
// because even a path that is missing now may be created at boot.
func (c *startCheck) checkConditions() {
	for _, conditions := range [][]flags.Word{c.Lists["Condition"], c.Lists["Assert"]} {
		anAlternativeHolds := slices.ContainsFunc(conditions, func(condition flags.Word) bool {
			return isAlternative(condition) && c.holds(condition)
		})
		for _, condition := range conditions {
			isOptional := isAlternative(condition) && anAlternativeHolds
			if !isOptional && !c.holds(condition) {
				c.dependsOn(condition.Origin, "a condition")
			}
		}
	}
}

// isAlternative reports whether a condition is written with "|". Of all such conditions, only one has to hold.
func isAlternative(condition flags.Word) bool { return strings.Contains(condition.Text, "=|") }

// holds reports whether a condition is known to hold when kubeadm starts kubelet.
func (c *startCheck) holds(condition flags.Word) bool {
	test, operand, _ := strings.Cut(condition.Text, "=")
	name, negated := strings.CutPrefix(strings.TrimPrefix(operand, "|"), "!")
	return test == "PathExists" && !c.dependsOnBoot(name) && c.existsAtStart(name) != negated
}
