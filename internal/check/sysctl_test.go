package check

import (
	"testing"

	"github.com/kubeletsvc/packer-plugin-kubelet/internal/base/testkit"
)

func TestKernelSettings(t *testing.T) {
	const protect = "--protect-kernel-defaults"
	const own = "/etc/sysctl.d/50-kubelet.conf"
	const sound = "vm.overcommit_memory = 1\nkernel/panic=10\n"
	const late = "/usr/lib/sysctl.d/90-late.conf"
	runMachineCases(t, kernelSettings, []machineCase{
		{name: "kubelet may set them", joined: true},
		{name: "set at boot", args: protect, joined: true, files: testkit.Tree{own: sound}},
		{name: "not set at boot", args: protect, joined: true, files: testkit.Tree{own: "kernel.panic=10"},
			want: warnsAt(KernelSetting, atArgs), says: "vm.overcommit_memory is not set"},
		{name: "a later file wins", args: protect, joined: true,
			files: testkit.Tree{own: sound, late: "kernel.panic=5"}, want: failsAt(KernelSetting, late+":1")},
		{name: "a hidden file", args: protect,
			files: testkit.Tree{own: sound, late: "kernel.panic=5", "/etc/sysctl.d/90-late.conf": ""}},
		{name: "wrong now", args: protect, joined: true, booted: true,
			files: testkit.Tree{own: sound, "/proc/sys/kernel/panic_on_oops": "0\n"},
			want:  failsAt(KernelSetting, atArgs), says: "kernel.panic_on_oops is 0"},
		{name: "right until the next boot", args: protect, joined: true, booted: true,
			files: testkit.Tree{own: sound, late: "kernel.panic=5", "/proc/sys/kernel/panic": "10\n"},
			want:  warnsAt(KernelSetting, late+":1")},
	})
}
