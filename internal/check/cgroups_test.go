package check

import (
	"testing"

	"github.com/kubeletsvc/packer-plugin-kubelet/internal/base/testkit"
)

func TestCgroupVersion(t *testing.T) {
	const grub = "/etc/default/grub"
	const legacy = `GRUB_CMDLINE_LINUX="quiet systemd.unified_cgroup_hierarchy=0"`
	const newer = "v1.35.0"
	mounted := testkit.Tree{"/sys/fs/cgroup/memory/tasks": ""}
	runMachineCases(t, cgroupVersion, []machineCase{
		{name: "version 2", version: newer, booted: true,
			files: testkit.Tree{"/sys/fs/cgroup/memory/cgroup.procs": "", "/sys/fs/cgroup/cgroup.controllers": ""}},
		{name: "a node", version: newer, booted: true, joined: true, files: mounted,
			want: failsAt(CgroupV1, "/sys/fs/cgroup")},
		{name: "allowed", version: newer, booted: true, joined: true, files: mounted, config: "failCgroupV1: false"},
		{name: "an older kubelet", booted: true, joined: true, files: mounted},
		{name: "an older kubelet that is told to refuse", booted: true, files: mounted, args: "--fail-cgroupv1",
			want: warnsAt(CgroupV1, "/sys/fs/cgroup")},
		{name: "a kernel argument", version: newer, files: testkit.Tree{grub: legacy},
			want: warnsAt(CgroupV1, grub+":1")},
		{name: "a later argument", version: newer,
			files: testkit.Tree{grub: legacy, grub + ".d/a.cfg": "X=systemd.unified_cgroup_hierarchy=1"}},
		{name: "a systemd that ignores it", version: newer,
			files: testkit.Tree{grub: legacy, "/usr/lib/systemd/libsystemd-shared-257.so": ""}},
	})
}
