package start

import (
	"slices"

	"github.com/kubeletsvc/packer-plugin-kubelet/internal/finding"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/script"
)

// hookUnknowns lists what the service's hooks and dependencies may create or change before kubelet starts.
func (s *Start) hookUnknowns() []finding.Unknown {
	var unknowns []finding.Unknown
	for _, effect := range s.Service.Today.Effects {
		record := effect.Record()
		for _, hook := range record.Unknowns {
			// The manager has judged what a hook means for the wiring.
			hook.Unreadable = false
			if effect.IsDependency {
				// A daemon such as the runtime can never be read, and is no reason to expect some missing file.
				hook.Supplies = slices.DeleteFunc(slices.Clone(hook.Supplies), func(subject finding.Subject) bool {
					return subject == finding.AnyFile
				})
			}
			unknowns = append(unknowns, hook)
		}
		for _, edit := range record.Edits {
			if edit.Path == script.SwapsFile && edit.After == "" && edit.IsCertain {
				// Whatever turns swap on, the hook has the last word.
				unknowns = append(unknowns, finding.Unknown{At: edit.At, Hides: []finding.Subject{finding.Swap}})
			}
		}
	}
	return unknowns
}
