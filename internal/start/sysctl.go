package start

import (
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/kubeletsvc/packer-plugin-kubelet/internal/kubelet/flags"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/target"
)

// Sysctl is a kernel setting that kubelet insists on under protectKernelDefaults.
type Sysctl struct {
	Name, Wanted string
	// Now is empty unless the machine is booted.
	Now string
	// AtBoot is the value after the next boot, or "" if that is not known. It has no File if it is the kernel's own.
	AtBoot flags.Word
}

func readSysctls(t *target.Target, booted bool) []Sysctl {
	settings := []Sysctl{
		{Name: "vm.overcommit_memory", Wanted: "1", AtBoot: flags.Word{Text: "0"}},
		{Name: "vm.panic_on_oom", Wanted: "0"},
		{Name: "kernel.panic", Wanted: "10", AtBoot: flags.Word{Text: "0"}},
		{Name: "kernel.panic_on_oops", Wanted: "1"}, // Its default differs between distributions.
		{Name: "kernel.keys.root_maxkeys", Wanted: "1000000"},
		{Name: "kernel.keys.root_maxbytes", Wanted: "25000000"},
	}
	lines := settingLines(t, sysctlFiles(t)...)
	arguments := kernelCommandLines(t)
	for i := range settings {
		setting := &settings[i]
		if booted {
			setting.Now = readKernelFile(t, "/proc/sys/"+strings.ReplaceAll(setting.Name, ".", "/"))
		}
		if anyContains(arguments, strings.TrimPrefix(setting.Name, "kernel.")+"=") {
			setting.AtBoot = flags.Word{}
		}
		for _, line := range lines {
			key, value, _ := strings.Cut(strings.TrimPrefix(line.Text, "-"), "=")
			if strings.ReplaceAll(strings.TrimSpace(key), "/", ".") == setting.Name {
				setting.AtBoot = flags.Word{Text: strings.TrimSpace(value), Origin: line.Origin}
			}
		}
	}
	return settings
}

// sysctlFiles lists the files in the order in which they apply. A file hides its namesakes in earlier folders.
func sysctlFiles(t *target.Target) []string {
	byName := map[string]string{}
	for _, dir := range []string{"/lib", "/usr/lib", "/usr/local/lib", "/etc"} {
		for _, name := range glob(t, dir+"/sysctl.d/*.conf") {
			byName[path.Base(name)] = name
		}
	}
	var files []string
	for _, name := range slices.Sorted(maps.Keys(byName)) {
		files = append(files, byName[name])
	}
	const classic = "/etc/sysctl.conf"
	if !slices.ContainsFunc(files, func(name string) bool { return t.Files.Same(name, classic) }) {
		files = append(files, classic)
	}
	return files
}
