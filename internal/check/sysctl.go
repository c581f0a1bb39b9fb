package check

import (
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/base/pos"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/finding"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/start"
)

func kernelSettings(s *start.Start) []finding.Finding {
	var findings []finding.Finding
	for _, setting := range s.Machine.Sysctls {
		describe := func(at pos.Origin, state string) finding.Finding {
			return finding.KernelSetting.At(at,
				"%s %s, and with protectKernelDefaults kubelet stops unless it is %s.",
				setting.Name, state, setting.Wanted).
				About(finding.Setting(setting.Name)).
				Fixf("Set %s = %s in /etc/sysctl.d, and run sysctl --system.", setting.Name, setting.Wanted).Stopping()
		}
		protection := s.Config.Effective["protectKernelDefaults"].Origin
		atBoot := setting.AtBoot
		switch {
		case setting.Now != "" && setting.Now != setting.Wanted:
			findings = append(findings, describe(protection, "is "+setting.Now).Pending())
		case atBoot.Text == "" || atBoot.Text == setting.Wanted:
		case atBoot.File == "":
			// This is never certain, because a program such as tuned may set it.
			findings = append(findings, describe(protection, "is not set at boot").Possible())
		case s.Machine.Booted:
			findings = append(findings, describe(atBoot.Origin, "becomes "+atBoot.Text+" at boot").Possible())
		default:
			fault := describe(atBoot.Origin, "becomes "+atBoot.Text+" at boot")
			findings = append(findings, fault.Pending())
		}
	}
	return findings
}
