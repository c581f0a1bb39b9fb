package check

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/kubeletsvc/packer-plugin-kubelet/internal/base/pos"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/finding"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/kubelet/flags"
)

// The names of containerd's CRI plugin in versions 1, 2 and 3 of the configuration.
const (
	criV1 = "cri"
	criV2 = "io.containerd.grpc.v1.cri"
	criV3 = "io.containerd.cri.v1.runtime"
	// criImages is the half of the plugin that version 3 splits off.
	criImages = "io.containerd.cri.v1.images"
)

func (c *containerd) findDisabledCRI() {
	for _, file := range slices.Backward(c.files) {
		for _, plugin := range slices.Backward(file.texts("disabled_plugins")) {
			if plugin == criV1 || versionOf(c.files[0]) >= 2 && slices.Contains([]string{criV2, criV3, criImages}, plugin) {
				c.findings = append(c.findings, finding.CRIDisabled.At(file.find("disabled_plugins"),
					"containerd's CRI plugin is disabled, and kubeadm and kubelet both stop without it.").
					Fixf("Remove %q from disabled_plugins, and restart containerd.", plugin))
				return
			}
		}
	}
}

// criSettings are the settings of the CRI plugin that matter to kubelet, once the files are merged.
type criSettings struct {
	// file is the one that the settings come from, unless they name another.
	file                                    string
	defaultRuntime, snapshotter, configPath flags.Word
	// systemdCgroup is where that setting of a runtime which containerd has since dropped is true, if it is.
	systemdCgroup pos.Origin
	hasMirrors    bool
	// hasOldDefault means that the table default_runtime takes the place of default_runtime_name.
	hasOldDefault bool
	// types and drivers have each runtime's runtime_type and cgroup driver.
	types   map[string]string
	drivers map[string]flags.Word
	// mistyped lists the reasons for which a value is refused.
	mistyped []flags.Word
}

// mergeCRI reads the CRI plugin's sections. containerd 1.x reads only the section of the main file's version,
// and lets an import replace that section as a whole.
func (c *containerd) mergeCRI(asVersion1 bool) criSettings {
	from := func(file tomlFile) criSettings {
		return criSettings{file: file.name, types: map[string]string{}, drivers: map[string]flags.Word{}}
	}
	merged := from(c.files[0])
	for _, file := range c.files {
		names := []string{criV1, criV2, criV3, criImages}
		switch {
		case asVersion1 && versionOf(c.files[0]) >= 2:
			names = []string{criV2}
		case asVersion1:
			names = []string{criV1}
		case versionOf(file) >= 3:
			names = []string{criV3, criImages}
		}
		for _, name := range names {
			section := valueAt[table](file.document, "plugins", name)
			if asVersion1 && section != nil {
				merged = from(file)
			}
			merged.add(file, section)
		}
	}
	return merged
}

func (c *criSettings) add(file tomlFile, section table) {
	file.override(&c.defaultRuntime, section, "containerd", "default_runtime_name")
	file.override(&c.snapshotter, section, "containerd", "snapshotter")
	if versionOf(file) >= 3 {
		file.override(&c.snapshotter, section, "snapshotter")
	}
	file.override(&c.configPath, section, "registry", "config_path")
	if valueAt[bool](section, "systemd_cgroup") {
		c.systemdCgroup = file.find("systemd_cgroup")
	}
	c.hasMirrors = c.hasMirrors || len(valueAt[table](section, "registry", "mirrors")) > 0
	c.hasOldDefault = c.hasOldDefault || valueAt[string](section, "containerd", "default_runtime", "runtime_type") != ""
	for name, each := range valueAt[table](section, "containerd", "runtimes") {
		c.types[name] = cmp.Or(valueAt[string](each, "runtime_type"), c.types[name])
		for key, value := range valueAt[table](each, "options") {
			if strings.EqualFold(key, "SystemdCgroup") {
				driver := flags.Word{Text: "cgroupfs", Origin: file.find(key)}
				if value == true {
					driver.Text = "systemd"
				}
				c.drivers[name] = driver
			}
		}
	}
	for _, key := range []string{
		"disable_apparmor", "disable_hugetlb_controller", "disable_tcp_service", "enable_selinux",
		"enable_unprivileged_icmp", "enable_unprivileged_ports", "restrict_oom_score_adj",
	} {
		if _, isQuoted := section[key].(string); isQuoted {
			c.mistyped = append(c.mistyped, flags.Words(file.find(key), key+" must be true or false without quotes")...)
		}
	}
}

// driver returns the cgroup driver of the default runtime. Its Text is empty if that is not known.
func (c *containerd) driver() flags.Word {
	of := func(cri criSettings) flags.Word {
		name := cmp.Or(cri.defaultRuntime.Text, "runc")
		// Other kinds of runtime have options of their own.
		isOtherKind := cri.types[name] != "" && !strings.HasPrefix(cri.types[name], "io.containerd.runc.")
		if isOtherKind || cri.systemdCgroup.File != "" {
			return flags.Word{}
		}
		return cmp.Or(cri.drivers[name], flags.Word{Text: "cgroupfs", Origin: pos.Origin{File: cri.file}})
	}
	inOld := of(c.mergeCRI(true))
	inNew := of(c.mergeCRI(false))
	if inOld != inNew && c.has(isVersion1) {
		return inOld
	}
	return inNew
}

// checkCRI says why the CRI plugin would not load.
func (c *containerd) checkCRI() {
	inOld := c.criRefusals(true)
	inNew := c.criRefusals(false)
	switch {
	case slices.Equal(inOld, inNew), c.has(isVersion1):
		inNew = inOld
	case c.has(isVersion2):
		inOld = inNew
	}
	for _, reason := range slices.Concat(inOld, inNew) {
		c.refuses(reason.Origin, slices.Contains(inOld, reason) && slices.Contains(inNew, reason), "%s", reason.Text)
	}
}

// criRefusals gives the reasons of one major release of containerd, each with its place.
func (c *containerd) criRefusals(asVersion1 bool) []flags.Word {
	cri := c.mergeCRI(asVersion1)
	reasons := cri.mistyped
	add := func(at pos.Origin, format string, args ...any) {
		reasons = append(reasons, flags.Word{Origin: at, Text: fmt.Sprintf(format, args...)})
	}
	name := cmp.Or(cri.defaultRuntime.Text, "runc")
	runtimeType, isDefined := cri.types[name]
	isBuiltIn := name == "runc" || strings.HasPrefix(name, "runhcs-wcow-")
	// In containerd 1.x a table of runtimes takes the place of the built-in ones.
	if asVersion1 && len(cri.types) > 0 {
		_, hasWindowsDefault := cri.types["runhcs-wcow-process"]
		isBuiltIn = hasWindowsDefault && cri.defaultRuntime.Text == ""
	}
	if !isDefined && !isBuiltIn && !cri.hasOldDefault {
		add(cmp.Or(cri.defaultRuntime.Origin, pos.Origin{File: c.files[0].name}),
			"default_runtime_name is %q, which is not among its runtimes", name)
	}
	mayBeOldRuntime := runtimeType == "io.containerd.runtime.v1.linux" || cri.hasOldDefault
	// containerd 2 ignores systemd_cgroup.
	if asVersion1 && cri.systemdCgroup.File != "" && !mayBeOldRuntime {
		add(cri.systemdCgroup, "systemd_cgroup is for the old runtime only, and runc takes SystemdCgroup in its options")
	}
	if cri.hasMirrors && cri.configPath.Text != "" {
		add(cri.configPath.Origin, "the registry has both mirrors and config_path")
	}
	if cri.snapshotter.Text != "" && !c.hasSnapshotter(cri.snapshotter.Text) {
		add(cri.snapshotter.Origin, "the snapshotter %q is neither built in nor among proxy_plugins", cri.snapshotter.Text)
	}
	return reasons
}

func (c *containerd) hasSnapshotter(name string) bool {
	const builtIn = "overlayfs native btrfs zfs devmapper aufs blockfile erofs windows windows-lcow cimfs blockcim"
	return slices.Contains(strings.Fields(builtIn), name) || slices.ContainsFunc(c.files, func(f tomlFile) bool {
		// A build with a snapshotter of its own has a section for it.
		hasSection := valueAt[table](f.document, "plugins", "io.containerd.snapshotter.v1."+name) != nil
		return hasSection || valueAt[table](f.document, "proxy_plugins", name) != nil
	})
}
