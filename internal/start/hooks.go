package start

import (
	"slices"
	"strings"

	"github.com/kubeletsvc/packer-plugin-kubelet/internal/finding"
)

// hookUnknowns lists what the service's hooks and dependencies may create or set before kubelet starts.
func (s *Start) hookUnknowns() []finding.Unknown {
	var unknowns []finding.Unknown
	for _, script := range slices.Concat(s.Service.Today.Hooks, s.Service.Today.Dependencies) {
		hook := finding.Unknown{At: script.Origin, What: "a hook of the service"}
		for _, word := range strings.FieldsFunc(script.Text, func(r rune) bool {
			return strings.ContainsRune(" \t\n\"'`;=(){},&|<>", r)
		}) {
			name := s.Paths.Base(word)
			switch {
			case name == "swapoff":
				hook.Changes = append(hook.Changes, finding.Swap)
			case name == "sysctl" || strings.HasPrefix(word, "/proc/sys"):
				hook.Changes = append(hook.Changes, finding.Setting(""))
			case strings.Contains(name, "_manager_state"):
				hook.Changes = append(hook.Changes, finding.File("cpu_manager_state"), finding.File("memory_manager_state"))
			case name != "/" && name != ".":
				hook.Supplies = append(hook.Supplies, finding.File(name))
			}
		}
		unknowns = append(unknowns, hook)
	}
	return unknowns
}
