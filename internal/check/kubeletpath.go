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
			Fixf("Put kubelet there, or correct the path."))
	case s.Kubelet.Asked == s.Kubelet.Path || len(s.Service.Kubelets) == 0:
		return nil
	}
	return one(report.KubeletPathUnused.Warnf(s.Service.Today.Origin,
		"The service runs %s. Its command line was checked against %s, which kubelet_path names.", s.Kubelet.Path, named).
		Fixf("To have the service run that one, put it in the other's place, or %s.", trace.Reinstall))
}
