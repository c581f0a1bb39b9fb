package check

import (
	"fmt"

	"github.com/kubeletsvc/packer-plugin-kubelet/internal/base/pos"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/finding"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/service/trace"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/start"
)

// kubeletPath says so if the option kubelet_path is not the program that the service runs.
func kubeletPath(s *start.Start) []finding.Finding {
	named := s.Options.KubeletPath
	switch {
	case named == "":
		return nil
	case s.Kubelet.LacksExecuteBit:
		return one(finding.KubeletMissing.At(pos.Origin{File: named}, "kubelet_path is not executable.").
			Fixf("Run chmod +x on it.").Stopping())
	case s.Kubelet.WhyNotKubelet != "":
		return one(finding.KubeletMissing.At(pos.Origin{File: named},
			"kubelet_path is not kubelet: %s.", s.Kubelet.WhyNotKubelet).
			Fixf("Name the kubelet program itself, and compare its checksum.").Stopping())
	case s.Kubelet.Asked == "":
		return one(finding.KubeletMissing.At(pos.Origin{File: named}, "kubelet_path names no program.").
			Fixf("Put kubelet there, or correct the path.").Stopping())
	case s.Kubelet.Asked == s.Kubelet.Path || len(s.Service.Kubelets) == 0 || UpgradeNote(s) != "":
		return nil
	}
	return one(finding.KubeletPathUnused.At(s.Service.Today.Origin, "%s", whichKubelet(s)).
		Fixf("To have the service run that one, put it in the other's place, or %s.", trace.Reinstall))
}

// UpgradeNote takes the place of the warning kubelet-path-unused in a strict verify, which that would always fail.
// It is empty unless kubelet_path names another kubelet than the service's, and one whose version is known.
func UpgradeNote(s *start.Start) string {
	isOther := s.Kubelet.Asked != s.Kubelet.Path && len(s.Service.Kubelets) > 0
	if !s.Options.Strict || s.Installing || !isOther || s.Kubelet.Version == "" {
		return ""
	}
	return whichKubelet(s)
}

func whichKubelet(s *start.Start) string {
	return fmt.Sprintf("The service runs %s. Its command line was checked against %s, which kubelet_path names.",
		s.Kubelet.Path, s.Options.KubeletPath)
}

// brokenKubelet reports a kubelet that is there, but that this machine cannot run.
func brokenKubelet(s *start.Start) []finding.Finding {
	if s.Kubelet.WhyBroken == "" {
		return nil
	}
	return one(finding.KubeletMissing.At(pos.Origin{File: s.Kubelet.Asked},
		"This kubelet cannot be run, because %s.", s.Kubelet.WhyBroken).
		About(finding.Program("kubelet")).Stopping().
		Fixf("Download it again, for this machine's processor, and compare its checksum."))
}
