package check

import (
	"slices"
	"strings"

	"github.com/kubeletsvc/packer-plugin-kubelet/internal/finding"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/kubelet/kubeletconfig"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/start"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/target/tree"
)

// readableConfig finds configuration files and folders that kubelet cannot read.
func readableConfig(p *pass) {
	if dir := p.Config.MissingDir; dir != "" {
		p.stops(finding.ConfigUnreadable.In(dir,
			"--config-dir names a folder that does not exist, and kubelet stops unless something creates it first.").
			Lacking(finding.File(dir)).Fixf("Create the folder, or remove the flag."))
	}
	// The check of kubelet's refusals reports a file that can be read but does not parse.
	unreadable := p.Config.Unreadable
	if unreadable == nil || slices.Contains(p.Config.Faults, unreadable) {
		return
	}
	fault := finding.ConfigUnreadable.In(unreadable.File, "kubelet's configuration cannot be read: %v.", unreadable.Err).
		Fixf("Correct the file, or have kubeadm write it again.")
	// A drop-in that links to nothing stops kubelet too. Other causes, such as our rights, may not apply to it.
	fault.StopsKubelet = tree.IsAbsent(unreadable.Err)
	switch {
	case p.Options.ExpectedConfig.IsSet() || p.Options.KubeletConfig.IsSet():
		p.add(fault.Observed())
	case fault.StopsKubelet && p.HasNodesKernel:
		// Before a boot the link may lead to a file under /run that is yet to be made.
		p.stops(fault.Lacking(finding.File(unreadable.File)))
	default:
		p.add(fault.Possible())
	}
}

// bakedConfig says which fields of the option kubelet_config will not do what was meant.
func bakedConfig(p *pass) {
	baked := p.Options.KubeletConfig
	if !baked.IsSet() {
		return
	}
	for _, path := range baked.Unknown {
		fault := finding.ConfigUnknownField.At(p.Config.Files[path].Origin,
			"kubelet_config has the field %s, which kubelet may not know and would then ignore.", path).
			About(finding.Field(path)).Fixf("Check its spelling, and that each part of a path is a mapping of its own.")
		if suggestion := kubeletconfig.Suggest(path); suggestion != "" {
			fault = fault.Fixf("Write %s, if that is what was meant.", suggestion)
		}
		p.add(fault)
	}
	for _, name := range baked.Names() {
		if kubeletconfig.IsNodeSpecific(name) {
			p.add(finding.ConfigNodeSpecific.At(p.Config.Files[name].Origin,
				"kubelet_config sets %s, which usually differs from node to node.", name).About(finding.Field(name)).
				Fixf("Leave it out of the image, and set it with kubeletExtraArgs or a kubeadm patch."))
		}
	}
	for _, difference := range compare(p.Start, baked.Flatten("")) {
		setBy := "this file"
		if difference.Source.Flag != "" {
			setBy = "the flag " + difference.Source.Flag
		}
		if difference.Stated {
			p.add(finding.ConfigShadowed.At(difference.Source.Origin, "kubelet_config sets %s to %s, but %s makes it %s.",
				difference.Path, difference.Expected, setBy, difference.Actual).
				About(finding.Field(difference.Path)).Possible().Fixf("Set it in one place."))
		}
	}
}

// compare holds the configuration against an expected one, except where a profile masks it.
func compare(s *start.Start, expected kubeletconfig.Config) []kubeletconfig.Difference {
	config := s.Config.Effective
	return slices.DeleteFunc(s.Config.Compare(expected), func(difference kubeletconfig.Difference) bool {
		// A masked key of a map may be any other.
		field, _, _ := strings.Cut(difference.Path, ".")
		_, isSet := config[difference.Path]
		return s.IsMasked(difference.Path) || s.IsMasked(config.Text(difference.Path)) ||
			!isSet && slices.ContainsFunc(config.Keys(field), s.IsMasked)
	})
}
