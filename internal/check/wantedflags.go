package check

import (
	"maps"
	"slices"
	"strings"

	"github.com/kubeletsvc/packer-plugin-kubelet/internal/base/text"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/finding"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/kubelet/flags"
)

// extraArgs makes sure that an install's own extra_args reach kubelet.
func extraArgs(p *pass) {
	if len(p.Options.ExtraArgs) == 0 {
		return
	}
	type setting struct{ name, value string }
	given := map[setting]bool{}
	for _, flag := range p.Command.Flags() {
		given[setting{flag.Name, flag.Value}] = true
	}
	var lost []string
	for _, flag := range flags.Parse(p.Options.ExtraArgs) {
		if !given[setting{flag.Name, flag.Value}] && !p.mayInclude(p.Command.Settings(), flag) {
			lost = append(lost, flag.String())
		}
	}
	if len(lost) > 0 {
		p.add(finding.ExtraArgsLost.At(p.Service.Today.Origin,
			"kubelet does not get these of extra_args: %s.", text.Some(lost)).About(finding.AnyFlag).
			Fixf("Look for a later file or line that replaces them, or for an open quote or a final backslash before them."))
	}
}

// requiredFlags holds the command line against the option require_flags.
func requiredFlags(p *pass) {
	settings := p.Command.Settings()
	// A running kubelet is judged as it is, unless a restart is due anyway and has its own warning.
	if running := p.Process; running != nil && running.Args != nil && running.NewerFile == "" && !running.Redefined {
		settings = flags.Meaning(flags.Texts(running.Args))
	}
	for _, required := range p.Options.RequireFlags {
		flag := flags.Parse([]string{required})[0]
		if !settings.Has(flag.Name) || strings.Contains(required, "=") && !p.mayInclude(settings, flag) {
			p.add(finding.RequiredFlagMissing.At(p.Service.Today.Origin,
				"require_flags asks for %s, which is not in effect.", required).Lacking(finding.Flag(flag.Name)).
				Fixf("Add it to kubeletExtraArgs or extra_args. kubeadm's flags exist only once the node has joined."))
		}
	}
}

// mayInclude reports whether all that a flag asks for is in effect, or is lacking only where a profile masks it.
func (p *pass) mayInclude(settings flags.Settings, flag flags.Flag) bool {
	if settings.Includes(flag) {
		return true
	}
	actual := settings[flag.Name]
	hasMaskedKey := slices.ContainsFunc(slices.Collect(maps.Keys(actual)), p.IsMasked)
	restsOnMask := false
	for key, wanted := range flag.Parts() {
		value, isSet := actual[key]
		isMasked := p.IsMasked(value) || !isSet && hasMaskedKey
		if !isMasked && (!isSet || value != wanted) {
			return false
		}
		restsOnMask = restsOnMask || isMasked
	}
	return restsOnMask
}
