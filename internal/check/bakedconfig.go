package check

import (
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/finding"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/kubelet/kubeletconfig"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/start"
)

// bakedConfig says which fields of the option kubelet_config will not do what was meant.
func bakedConfig(s *start.Start) []finding.Finding {
	baked := s.Options.KubeletConfig
	if !baked.IsSet() || s.Config.Unreadable != nil {
		return nil
	}
	var findings []finding.Finding
	for _, path := range baked.Unknown {
		fault := finding.ConfigUnknownField.At(s.Config.Files[path].Origin,
			"kubelet_config has the field %s, which kubelet may not know and would then ignore.", path).
			About(finding.Field(path)).Fixf("Check its spelling, and that each part of a path is a mapping of its own.")
		if suggestion := kubeletconfig.Suggest(path); suggestion != "" {
			fault = fault.Fixf("Write %s, if that is what was meant.", suggestion)
		}
		findings = append(findings, fault)
	}
	for _, name := range baked.Names() {
		if kubeletconfig.IsNodeSpecific(name) {
			findings = append(findings, finding.ConfigNodeSpecific.At(s.Config.Files[name].Origin,
				"kubelet_config sets %s, which usually differs from node to node.", name).
				About(finding.Field(name)).
				Fixf("Leave it out of the image, and set it with kubeletExtraArgs or a kubeadm patch."))
		}
	}
	for _, difference := range s.Config.Compare(baked.Flatten("")) {
		if difference.Stated {
			findings = append(findings, finding.ConfigShadowed.At(difference.Source.Origin,
				"kubelet_config sets %s to %s, but %s makes it %s.",
				difference.Path, difference.Expected, setBy(difference.Source), difference.Actual).
				About(finding.Field(difference.Path)).Possible().Fixf("Set it in one place."))
		}
	}
	return findings
}

func setBy(source kubeletconfig.Setting) string {
	if source.Flag != "" {
		return "the flag " + source.Flag
	}
	return "this file"
}
