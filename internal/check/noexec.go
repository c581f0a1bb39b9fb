package check

import (
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/finding"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/start"
)

// noExecMount reports a program of the service that the next boot mounts without the right to be run.
func noExecMount(s *start.Start) []finding.Finding {
	for _, program := range s.Machine.Mounted {
		mount := program.Mount
		if !mount.IsNoExec {
			continue
		}
		return one(finding.KubeletMissing.At(mount.Origin,
			"%s cannot be run after a boot, because this mounts %s with noexec, or with an option that implies it.",
			program.Path, mount.Point).
			Fixf("End the mount's options with exec, or move the program.").CertainIf(!mount.IsConditional).Stopping())
	}
	return nil
}
