package check

import "testing"

func TestSwapThatATemplateTurnsOn(t *testing.T) {
	const mount = "mounts: [[/dev/sdb, none, swap, sw]]\n"
	commands := func(list string) string { return "preKubeadmCommands: [" + list + "]\n" }
	fails := failsAt(SwapOn, line5)
	runJoinCases(t, []joinCase{
		{name: "swapon", spec: commands("swapon /dev/sdb"), want: fails},
		{name: "after swapoff", spec: commands("swapoff -a, mkswap /s && swapon /s, tee /etc/fstab"), want: fails},
		{name: "before swapoff", spec: commands("swapon /s, swapoff -a")},
		{name: "under a condition", spec: commands("test -b /s && swapon /s"), want: warnsAt(SwapOn, line5)},
		{name: "a question", spec: commands("swapon --show")},
		{name: "allowed", spec: commands("swapon /s") + extraArgsOf("fail-swap-on: 'false'")},
		{name: "a mount", spec: mount, want: warnsAt(SwapOn, line5)},
		{name: "a prepared mount", spec: mount + "diskSetup: {filesystems: [{filesystem: swap}]}", want: fails},
		{name: "a mount and swapoff", spec: mount + commands("swapoff -a")},
		{name: "another mount", spec: "mounts: [[/dev/sdb, /data]]"},
	})
}
