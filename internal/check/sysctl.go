package check

import (
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/base/pos"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/report"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/start"
)

// KernelSetting means that protectKernelDefaults is set, and the kernel has other values than kubelet wants.
const KernelSetting report.Code = "kernel-setting"

func kernelSettings(s *start.Snapshot) []report.Finding {
	var findings []report.Finding
	for _, setting := range s.Machine.Sysctls {
		describe := func(at pos.Origin, state string) report.Finding {
			return KernelSetting.Warnf(at,
				"%s %s, and with protectKernelDefaults kubelet stops unless it is %s.",
				setting.Name, state, setting.Wanted).
				Fixf("Set %s = %s in /etc/sysctl.d, and run sysctl --system.", setting.Name, setting.Wanted).Stopping()
		}
		protection := s.Config.Effective["protectKernelDefaults"].Origin
		atBoot := setting.AtBoot
		switch {
		case setting.Now != "" && setting.Now != setting.Wanted:
			findings = append(findings, gap(s, describe(protection, "is "+setting.Now), "sysctl", "/proc/sys"))
		case atBoot.Text == "" || atBoot.Text == setting.Wanted:
		case atBoot.File == "":
			// This is never certain, because a program such as tuned may set it.
			findings = append(findings, describe(protection, "is not set at boot"))
		case s.Machine.Booted:
			findings = append(findings, describe(atBoot.Origin, "becomes "+atBoot.Text+" at boot"))
		default:
			finding := describe(atBoot.Origin, "becomes "+atBoot.Text+" at boot")
			findings = append(findings, gap(s, finding, "sysctl", "/proc/sys"))
		}
	}
	return findings
}
