package start

import (
	"slices"

	"github.com/kubeletsvc/packer-plugin-kubelet/internal/finding"
)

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
