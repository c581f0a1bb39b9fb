package start

import (
	"regexp"
	"slices"

	"github.com/kubeletsvc/packer-plugin-kubelet/internal/kubelet/flags"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/service/systemd/unit"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/target"
)

// Cgroups says whether the machine uses version 1 of control groups.
type Cgroups struct {
	V1Now bool
	// V1AtBoot is the kernel argument that asks for version 1. Its Text is empty if there is none.
	V1AtBoot flags.Word
}

func readCgroups(t *target.Target, booted bool) Cgroups {
	var cgroups Cgroups
	// In version 2 a folder named memory would be a group, and the top would list its controllers.
	const top = "/sys/fs/cgroup"
	cgroups.V1Now = booted && t.Files.Exists(top+"/memory") && isAbsent(t, top+"/cgroup.controllers")
	lines := kernelCommandLines(t)
	argument := regexp.MustCompile(`systemd\.unified_cgroup_hierarchy(?:=(\w+))?`)
	for _, line := range lines {
		for _, match := range argument.FindAllStringSubmatch(line.Text, -1) {
			cgroups.V1AtBoot = flags.Word{}
			if slices.Contains([]string{"0", "no", "false", "off"}, match[1]) {
				cgroups.V1AtBoot = flags.Word{Text: match[0], Origin: line.Origin}
			}
		}
	}
	if cgroups.V1AtBoot.Text != "" {
		// systemd 256 heeds the argument only beside a second one, and 258 has no version 1 at all.
		release := unit.Release(t.Files)
		if release >= 258 || release >= 256 && !anyContains(lines, "SYSTEMD_CGROUP_ENABLE_LEGACY_FORCE=1") {
			cgroups.V1AtBoot = flags.Word{}
		}
	}
	return cgroups
}

// kernelCommandLines returns the lines from which boot loaders take the kernel's arguments. Later ones win.
func kernelCommandLines(t *target.Target) []flags.Word {
	return settingLines(t, glob(t,
		"/boot/loader/entries/*.conf", "/boot/cmdline.txt", "/boot/firmware/cmdline.txt",
		"/etc/kernel/cmdline", "/etc/default/grub", "/etc/default/grub.d/*.cfg")...)
}
