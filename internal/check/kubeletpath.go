package check

import (
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/flags"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/inspect"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/report"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/trace"
)

// kubeletPath says so if the option kubelet_path is not the program that the service runs.
func kubeletPath(s *inspect.Snapshot) []report.Finding {
	named := s.Options.KubeletPath
	switch {
	case named == "":
		return nil
	case s.Kubelet.Asked == "":
		return one(report.KubeletMissing.Errorf(flags.Origin{File: named}, "kubelet_path names no program.").
			Fixf("Put kubelet there and make it executable, or correct the path.").Stopping())
	case s.Kubelet.Asked == s.Kubelet.Path || len(s.Service.Kubelets) == 0:
		return nil
	}
	return one(report.KubeletPathUnused.Warnf(s.Service.Today.Origin,
		"The service runs %s. Its command line was checked against %s, which kubelet_path names.", s.Kubelet.Path, named).
		Fixf("To have the service run that one, put it in the other's place, or %s.", trace.Reinstall))
}

// brokenKubelet reports a kubelet that is there, but that this machine cannot run.
func brokenKubelet(s *inspect.Snapshot) []report.Finding {
	if s.Kubelet.WhyBroken == "" {
		return nil
	}
	return one(report.KubeletMissing.Errorf(flags.Origin{File: s.Kubelet.Asked},
		"This kubelet cannot be run, because %s.", s.Kubelet.WhyBroken).
		Fixf("Install it again for this machine's processor, and compare its checksum.").Stopping())
}
