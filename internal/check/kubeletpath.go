package check

import (
	"fmt"

	"github.com/kubeletsvc/packer-plugin-kubelet/internal/finding"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/service/trace"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/start"
)

// kubeletPath says so if the option kubelet_path is not the program that the service runs.
func kubeletPath(p *pass) {
	named := p.Options.KubeletPath
	switch {
	case named == "":
	case p.Kubelet.LacksExecuteBit:
		p.add(finding.KubeletMissing.In(named, "kubelet_path is not executable.").Stopping().Fixf("Run chmod +x on it."))
	case p.Kubelet.WhyNotKubelet != "":
		p.add(finding.KubeletMissing.In(named, "kubelet_path is not kubelet: %s.", p.Kubelet.WhyNotKubelet).
			Stopping().Fixf("Name the kubelet program itself, and compare its checksum."))
	case p.Kubelet.Asked == "":
		p.add(finding.KubeletMissing.In(named, "kubelet_path names no program.").
			Stopping().Fixf("Put kubelet there, or correct the path."))
	case p.Kubelet.Asked != p.Kubelet.Path && len(p.Service.Kubelets) > 0 && UpgradeNote(p.Start) == "":
		p.add(finding.KubeletPathUnused.At(p.Service.Today.Origin, "%s", whichKubelet(p.Start)).
			Fixf("To have the service run that one, put it in the other's place, or %s.", trace.Reinstall))
	}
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
func brokenKubelet(p *pass) {
	if p.Kubelet.WhyBroken != "" {
		p.add(finding.KubeletMissing.In(p.Kubelet.Asked, "This kubelet cannot be run, because %s.", p.Kubelet.WhyBroken).
			About(finding.Program("kubelet")).Stopping().
			Fixf("Download it again, for this machine's processor, and compare its checksum."))
	}
}
