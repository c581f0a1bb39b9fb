package check

import (
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/kubelet/kubeletconfig"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/report"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/start"
)

// bakedConfig says which fields of the option kubelet_config will not do what was meant.
func bakedConfig(s *start.Snapshot) []report.Finding {
	baked := s.Options.KubeletConfig
	if !baked.IsSet() || s.Config.Unreadable != nil {
		return nil
	}
	var findings []report.Finding
	for _, path := range baked.Unknown {
		finding := report.ConfigUnknownField.Warnf(s.Config.Files[path].Origin,
			"kubelet_config has the field %s, which kubelet may not know and would then ignore.", path).
			Fixf("Check its spelling, and that each part of a path is a mapping of its own.")
		if suggestion := kubeletconfig.Suggest(path); suggestion != "" {
			finding = finding.Fixf("Write %s, if that is what was meant.", suggestion)
		}
		findings = append(findings, finding)
	}
	for _, name := range baked.Names() {
		if kubeletconfig.IsNodeSpecific(name) {
			findings = append(findings, report.ConfigNodeSpecific.Warnf(s.Config.Files[name].Origin,
				"kubelet_config sets %s, which usually differs from node to node.", name).
				Fixf("Leave it out of the image, and set it with kubeletExtraArgs or a kubeadm patch."))
		}
	}
	for _, difference := range s.Config.Compare(baked.Flatten("")) {
		if difference.Stated {
			findings = append(findings, report.ConfigShadowed.Warnf(difference.Source.Origin,
				"kubelet_config sets %s to %s, but %s makes it %s.",
				difference.Path, difference.Expected, setBy(difference.Source), difference.Actual).
				Fixf("Set it in one place."))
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
