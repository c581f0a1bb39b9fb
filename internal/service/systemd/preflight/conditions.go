package preflight

import (
	"slices"
	"strings"

	"github.com/kubeletsvc/packer-plugin-kubelet/internal/kubelet/flags"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/target"
)

// checkConditions leaves the start unknown for each condition that is not known to hold.
// None is a certain obstacle, because even a path
// that is missing now may be created at boot.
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
	if test != "PathExists" {
		return false
	}
	name, negated := strings.CutPrefix(strings.TrimPrefix(operand, "|"), "!")
	if c.dependsOnBoot(name) {
		return false
	}
	exists := c.existsAtStart(name)
	return exists != negated
}

// kubeadmFiles lists the files that kubeadm writes before it starts kubelet.
func (c *startCheck) kubeadmFiles() []string {
	files := []string{c.s.FlagsFile, target.ConfigFile}
	if !c.t.Joined() {
		files = append(files, target.JoinFiles...)
	}
	return files
}
