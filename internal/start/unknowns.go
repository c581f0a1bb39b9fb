package start

import (
	"slices"

	"github.com/kubeletsvc/packer-plugin-kubelet/internal/base/lazy"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/finding"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/script"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/target/profile"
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

// revealOverriddenFields keeps a placeholder in kubeadm's configuration from hiding a field that a flag or a drop-in
// sets again. kubelet gets that value, whatever the placeholder becomes.
func (s *Start) revealOverriddenFields() {
	main := s.Config.Sources.Main
	isOverridden := func(subject finding.Subject) bool {
		setting := s.Config.Effective[subject.Name]
		return subject.Kind == finding.FieldKind && !setting.Default && setting.File != "" &&
			(main == nil || setting.File != main.Path)
	}
	for i, unknown := range s.Unknowns {
		s.Unknowns[i].Hides = slices.DeleteFunc(slices.Clone(unknown.Hides), isOverridden)
	}
}

var mask = lazy.Regexp(`\bhidden\d*\b|` + profile.Withheld)

// IsMasked reports whether a text of a profile stands for a credential, so that its true value is not known.
func (s *Start) IsMasked(text string) bool {
	return s.Target.NotCollected != nil && mask().MatchString(text)
}
