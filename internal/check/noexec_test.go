package check

import (
	"testing"

	"github.com/kubeletsvc/packer-plugin-kubelet/internal/base/pos"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/report"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/start"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/target/mounts"
)

func TestNoExecMount(t *testing.T) {
	inFstab := pos.Origin{File: "/etc/fstab", Line: 2}
	mounted := func(isNoExec bool) edit {
		return func(s *start.Snapshot) {
			mount := mounts.Entry{Origin: inFstab, Point: "/usr", IsNoExec: isNoExec}
			s.Machine.Mounted = []start.MountedProgram{{Path: "/usr/bin/kubelet", Mount: mount}}
		}
	}
	hasCondition := func(s *start.Snapshot) { s.Machine.Mounted[0].Mount.IsConditional = true }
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
