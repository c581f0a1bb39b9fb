package check

import (
	"testing"

	"github.com/kubeletsvc/packer-plugin-kubelet/internal/flags"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/inspect"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/mounts"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/report"
)

func TestNoExecMount(t *testing.T) {
	inFstab := flags.Origin{File: "/etc/fstab", Line: 2}
	mounted := func(isNoExec bool) edit {
		return func(s *inspect.Snapshot) {
			mount := mounts.Entry{Origin: inFstab, Point: "/usr", IsNoExec: isNoExec}
			s.Machine.Mounted = []inspect.MountedProgram{{Path: "/usr/bin/kubelet", Mount: mount}}
		}
	}
	hasCondition := func(s *inspect.Snapshot) { s.Machine.Mounted[0].Mount.IsConditional = true }
	runSnapshotCases(t, noExecMount, []snapshotCase{
		{name: "kubelet is on the root file system"},
		{name: "its own mount allows programs", given: []edit{mounted(false)}},
		{
			name:  "its own mount forbids them",
			given: []edit{mounted(true)},
			want:  []outcome{anError(report.KubeletMissing, inFstab)},
			says:  "mounts /usr with noexec",
		},
		{
			name:  "that mount has a condition",
			given: []edit{mounted(true), hasCondition},
			want:  []outcome{aWarning(report.KubeletMissing, inFstab)},
		},
	})
}
