package check

import (
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/report"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/start"
)

// noExecMount reports a program of the service that the next boot mounts without the right to be run.
func noExecMount(s *start.Snapshot) []report.Finding {
	for _, program := range s.Machine.Mounted {
		mount := program.Mount
		if !mount.IsNoExec {
			continue
		}
		return one(report.KubeletMissing.Warnf(mount.Origin,
			"%s cannot be run after a boot, because this mounts %s with noexec, or with an option that implies it.",
			program.Path, mount.Point).
			Fixf("End the mount's options with exec, or move the program.").ErrorIf(!mount.IsConditional).Stopping())
	}
	return nil
}
