package check

import (
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/base/text"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/finding"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/kubelet/flags"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/start"
)

// extraArgs makes sure that an install's own extra_args reach kubelet.
func extraArgs(s *start.Start) []finding.Finding {
	if len(s.Options.ExtraArgs) == 0 {
		return nil
	}
	type setting struct{ name, value string }
	given := map[setting]bool{}
	for _, flag := range s.Command.Flags() {
		given[setting{flag.Name, flag.Value}] = true
	}
	inEffect := s.Command.Settings()
	var lost []string
	for _, flag := range flags.Parse(s.Options.ExtraArgs) {
		if !given[setting{flag.Name, flag.Value}] && !inEffect.Includes(flag) {
			lost = append(lost, flag.String())
		}
	}
	if len(lost) == 0 {
		return nil
	}
	return one(finding.ExtraArgsLost.At(s.Service.Today.Origin,
		"kubelet does not get these of extra_args: %s.", text.Some(lost)).
		About(finding.AnyFlag).
		Fixf("Look for a later file or line that replaces them, or for an open quote or a final backslash before them."))
}
