package check

import (
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/kubeletsvc/packer-plugin-kubelet/internal/base/pos"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/finding"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/kubelet/flags"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/target"
)

// protectedSysctls are the kernel settings that kubelet insists on under protectKernelDefaults.
var protectedSysctls = []struct{ name, wanted, byDefault string }{
	{"vm.overcommit_memory", "1", "0"},
	{"vm.panic_on_oom", "0", ""},
	{"kernel.panic", "10", "0"},
	{"kernel.panic_on_oops", "1", ""}, // Its default differs between distributions.
	{"kernel.keys.root_maxkeys", "1000000", ""},
	{"kernel.keys.root_maxbytes", "25000000", ""},
}

func kernelSettings(p *pass) {
	if p.config.Meaning("protectKernelDefaults") != "true" {
		return
	}
	protection := p.config["protectKernelDefaults"].Origin
	for _, setting := range protectedSysctls {
		describe := func(at pos.Origin, state string) finding.Finding {
			return finding.KernelSetting.At(at,
				"%s %s, and with protectKernelDefaults kubelet stops unless it is %s.", setting.name, state, setting.wanted).
				About(finding.Setting(setting.name)).
				Fixf("Set %s = %s in /etc/sysctl.d, and run sysctl --system.", setting.name, setting.wanted)
		}
		now, isKnown := p.Kernel("/proc/sys/" + strings.ReplaceAll(setting.name, ".", "/"))
		atBoot := SysctlAtBoot(p.Target, setting.name, setting.byDefault)
		if atBoot.Text == setting.wanted {
			atBoot = SysctlAtBoot(p.SysctlsFrom, setting.name, setting.byDefault)
		}
		switch {
		case isKnown && now != setting.wanted:
			p.stops(describe(protection, "is "+now))
		case isKnown && p.Predicted, atBoot.Text == "", atBoot.Text == setting.wanted:
		case atBoot.File == "":
			// A program such as tuned may set it.
			p.stops(describe(protection, "is not set at boot").Possible())
		default:
			// On a booted machine kubelet's next start comes before the next boot.
			p.stops(describe(atBoot.Origin, "becomes "+atBoot.Text+" at boot").CertainIf(!p.HasNodesKernel))
		}
	}
}

// SysctlAtBoot returns a kernel setting's value after the next boot, or "" if that is not known.
// It has no File if it is the kernel's own default.
func SysctlAtBoot(t *target.Target, name, byDefault string) flags.Word {
	type key struct{ name, byDefault string }
	value, _ := target.Reuse(t, key{name, byDefault}, func(t *target.Target) (flags.Word, error) {
		return readSysctl(t, name, byDefault), nil
	})
	return value
}

func readSysctl(t *target.Target, name, byDefault string) flags.Word {
	value := flags.Word{Text: byDefault}
	if anyContains(kernelCommandLines(t), strings.TrimPrefix(name, "kernel.")+"=") {
		value = flags.Word{}
	}
	for _, line := range settingLines(t, sysctlFiles(t)...) {
		key, text, _ := strings.Cut(strings.TrimPrefix(line.Text, "-"), "=")
		if strings.ReplaceAll(strings.TrimSpace(key), "/", ".") == name {
			value = flags.Word{Text: strings.TrimSpace(text), Origin: line.Origin}
		}
	}
	return value
}

// sysctlFiles lists the files in the order in which they apply. A file hides its namesakes in earlier folders.
func sysctlFiles(t *target.Target) []string {
	byName := map[string]string{}
	for _, dir := range []string{"/lib", "/usr/lib", "/usr/local/lib", "/etc"} {
		for _, name := range t.Glob(dir + "/sysctl.d/*.conf") {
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
