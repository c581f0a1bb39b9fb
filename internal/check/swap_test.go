package check

import (
	"maps"
	"testing"

	"github.com/kubeletsvc/packer-plugin-kubelet/internal/base/testkit"
)

func TestSwap(t *testing.T) {
	const units = "/etc/systemd/system/"
	const zramConfig = "/usr/lib/systemd/zram-generator.conf"
	masked := testkit.Link("/dev/null")
	fstab := func(line string) testkit.Tree {
		return testkit.Tree{"/etc/fstab": "/dev/vda1 / ext4 defaults\n" + line}
	}
	with := func(files testkit.Tree, name string, content any) testkit.Tree {
		files = maps.Clone(files)
		files[name] = content
		return files
	}
	partition := fstab("UUID=12-ab none swap sw 0 0")
	active := testkit.Tree{"/proc/swaps": "Filename Type\n/dev/vda2 partition\n"}
	zram := testkit.Tree{zramConfig: "[zram0]\n", "/usr/lib/systemd/system-generators/zram-generator": testkit.Program}
	swapUnit := testkit.Tree{units + "a.swap": "[Swap]", units + "swap.target.wants/a.swap": testkit.Link("../a.swap")}
	atBoot := warnsAt(SwapOn, "/etc/fstab:2")
	runMachineCases(t, swap, []machineCase{
		{name: "none", booted: true, joined: true, files: testkit.Tree{"/proc/swaps": "Filename Type\n"}},
		{name: "on in a guest", booted: true, files: active, want: warnsAt(SwapOn, "/proc/swaps"), says: "/dev/vda2"},
		{name: "on on a node", booted: true, joined: true, files: active, want: failsAt(SwapOn, "/proc/swaps")},
		{name: "the build host's", booted: true, files: with(active, "/.dockerenv", "")},
		{name: "allowed by a field", booted: true, joined: true, files: active, config: "failSwapOn: false"},
		{name: "allowed by a flag", files: partition, args: "--fail-swap-on=false"},
		{name: "turned off by a hook", booted: true, joined: true, files: active, hook: "swapoff -a"},
		{name: "turned off at boot", files: with(partition, "/etc/rc.local", "swapoff -a")},
		{name: "fstab in an image", files: partition, want: atBoot},
		{name: "fstab on a node's disk", files: partition, joined: true, want: failsAt(SwapOn, "/etc/fstab:2")},
		{name: "fstab on a running node", files: partition, joined: true, booted: true, want: atBoot},
		{name: "a swap file that is gone", files: fstab("/swap.img none swap"), joined: true, want: atBoot},
		{name: "a comment", files: fstab("#/swap.img none swap sw")},
		{name: "noauto", files: fstab("/swap.img none swap sw,noauto")},
		{name: "a masked target", files: with(partition, units+"swap.target", masked)},
		{name: "a masked unit", files: with(partition, units+`dev-disk-by\x2duuid-12\x2dab.swap`, masked)},
		{name: "a swap unit", files: swapUnit, want: warnsAt(SwapOn, units+"swap.target.wants/a.swap")},
		{name: "a masked swap unit", files: with(swapUnit, units+"a.swap", masked)},
		{name: "zram", files: zram, want: warnsAt(SwapOn, zramConfig+":1")},
		{name: "zram overridden", files: with(zram, "/etc/systemd/zram-generator.conf", "")},
		{name: "zram as a file system", files: with(zram, zramConfig, "[zram0]\nmount-point = /tmp")},
	})
}
