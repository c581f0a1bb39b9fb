package check

import (
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/inspect"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/report"
)

// noExecMount reports a kubelet on a file system that the next boot mounts without the right to run programs.
func noExecMount(s *inspect.Snapshot) []report.Finding {
	mount := s.Machine.KubeletMount
	if !mount.IsNoExec {
		return nil
	}
	return one(report.KubeletMissing.Errorf(mount.Origin,
		"%s cannot be run after a boot, because this mounts %s with noexec.", s.Kubelet.Path, mount.Point).
		Fixf("End the mount's options with exec, or install kubelet elsewhere.").Stopping())
}
