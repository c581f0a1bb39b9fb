package start

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/pelletier/go-toml/v2"

	"github.com/kubeletsvc/packer-plugin-kubelet/internal/base/pos"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/base/text"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/kubelet/flags"
)

// ContainerdFault is a reason for which containerd, or its CRI plugin, does not start.
type ContainerdFault struct {
	pos.Origin
	Reason string
	// Certain is false if some containerd that this might be would start.
	Certain bool
}

// table is a table of TOML.
type table = map[string]any

// valueAt follows keys through nested tables. It returns the zero value if there is no T at the end.
func valueAt[T any](value any, keys ...string) T {
	for _, key := range keys {
		parent, _ := value.(table)
		value = parent[key]
	}
	found, _ := value.(T)
	return found
}

func (f containerdFile) fault(key, format string, args ...any) ContainerdFault {
	return ContainerdFault{Origin: f.find(key), Reason: fmt.Sprintf(format, args...), Certain: true}
}

// parse fills in the file's document. The parser of containerd 2 is ours, and that of 1.x forgives a little more.
func (f *containerdFile) parse(content []byte, major func() int) []ContainerdFault {
	if text.IsUTF16(content) {
		return []ContainerdFault{f.fault("", "the file is in UTF-16")}
	}
	var faults []ContainerdFault
	plain := strings.TrimPrefix(string(content), "\ufeff")
	if (len(plain) < len(content) || !utf8.Valid(content)) && major() != 1 {
		fault := f.fault("", "from 2.0 it reads only UTF-8 without a byte-order mark")
		fault.Certain = major() == 2
		faults = append(faults, fault)
	}
	f.content = []byte(strings.ToValidUTF8(plain, "?"))
	err := toml.Unmarshal(f.content, &f.document)
	if err == nil {
		return append(faults, f.topLevelFaults()...)
	}
	f.document = nil
	fault := ContainerdFault{Origin: pos.Origin{File: f.name}, Reason: "the file does not parse (" + err.Error() + ")"}
	if decodeError, ok := errors.AsType[*toml.DecodeError](err); ok {
		fault.Line, _ = decodeError.Position()
	}
	// Other parsers allow an inline table over several lines, and a heading for a table that a dotted key has made.
	forgivable := regexp.MustCompile(`=\s*\{[^}]*$|^("[^"]*"|[\w-]+)\.`)
	fault.Certain = !slices.ContainsFunc(f.lines, func(line flags.Word) bool { return forgivable.MatchString(line.Text) })
	return append(faults, fault)
}

func (f containerdFile) topLevelFaults() []ContainerdFault {
	var faults []ContainerdFault
	version, isNumber := f.document["version"].(int64)
	if !isNumber && f.document["version"] != nil {
		faults = append(faults, f.fault("version", "version must be a number without quotes"))
	}
	for _, key := range []string{"imports", "disabled_plugins", "required_plugins"} {
		if !isListOf(f.document[key], isText) {
			faults = append(faults, f.fault(key, "%s must be a list of names", key))
		}
	}
	if version < 2 {
		return faults
	}
	const short = "from version 2 a plugin needs its full name, which %q is not"
	for _, name := range f.texts("disabled_plugins") {
		if !strings.Contains(name, ".") && name != criV1 { // That one has a finding of its own.
			faults = append(faults, f.fault("disabled_plugins", short, name))
		}
	}
	for _, name := range slices.Sorted(maps.Keys(valueAt[table](f.document, "plugins"))) {
		if !strings.Contains(name, ".") {
			faults = append(faults, f.fault("[plugins."+name, short, name))
		}
	}
	return faults
}

// texts returns the strings of a list at the top of the file.
func (f containerdFile) texts(key string) []string {
	var texts []string
	for _, item := range valueAt[[]any](f.document, key) {
		texts = append(texts, valueAt[string](item))
	}
	return texts
}

// criSettings are those settings of the CRI plugin at which it can stop, once the files are merged.
type criSettings struct {
	defaultRuntime, snapshotter, configPath flags.Word
	// systemdCgroup is where that setting is true, if it is.
	systemdCgroup pos.Origin
	hasMirrors    bool
	// hasOldDefault means that the table default_runtime takes the place of default_runtime_name.
	hasOldDefault bool
	// runtimes maps a runtime's name to its type.
	runtimes map[string]string
	mistyped []ContainerdFault
}

// mergeCRI reads the CRI plugin's sections. In containerd 1.x an import replaces the section as a whole.
func mergeCRI(files []containerdFile, isVersion1 bool) criSettings {
	merged := criSettings{runtimes: map[string]string{}}
	for _, file := range files {
		names := []string{criV1, criV2, criV3, criImages}
		switch {
		case isVersion1 && files[0].Version >= 2:
			names = []string{criV2}
		case isVersion1:
			names = []string{criV1}
		case file.Version >= 3:
			names = []string{criV3, criImages}
		}
		for _, name := range names {
			section := valueAt[table](file.document, "plugins", name)
			if isVersion1 && section != nil {
				merged = criSettings{runtimes: map[string]string{}}
			}
			merged.add(file, section)
		}
	}
	return merged
}

func (c *criSettings) add(file containerdFile, section table) {
	set := func(setting *flags.Word, keys ...string) {
		if value := valueAt[string](section, keys...); value != "" {
			*setting = flags.Word{Text: value, Origin: file.find(keys[len(keys)-1])}
		}
	}
	set(&c.defaultRuntime, "containerd", "default_runtime_name")
	set(&c.snapshotter, "containerd", "snapshotter")
	if file.Version >= 3 {
		set(&c.snapshotter, "snapshotter")
	}
	set(&c.configPath, "registry", "config_path")
	if valueAt[bool](section, "systemd_cgroup") {
		c.systemdCgroup = file.find("systemd_cgroup")
	}
	c.hasMirrors = c.hasMirrors || len(valueAt[table](section, "registry", "mirrors")) > 0
	c.hasOldDefault = c.hasOldDefault || valueAt[string](section, "containerd", "default_runtime", "runtime_type") != ""
	for name, runtime := range valueAt[table](section, "containerd", "runtimes") {
		c.runtimes[name] = valueAt[string](runtime, "runtime_type")
	}
	for _, key := range []string{
		"disable_apparmor", "disable_hugetlb_controller", "disable_tcp_service", "enable_selinux",
		"enable_unprivileged_icmp", "enable_unprivileged_ports", "restrict_oom_score_adj",
	} {
		if _, isText := section[key].(string); isText {
			c.mistyped = append(c.mistyped, file.fault(key, "%s must be true or false without quotes", key))
		}
	}
}

// criFaults gives the reasons for which one major release of containerd would not load its CRI plugin.
func criFaults(files []containerdFile, isVersion1 bool) []ContainerdFault {
	cri := mergeCRI(files, isVersion1)
	faults := cri.mistyped
	add := func(at pos.Origin, format string, args ...any) {
		faults = append(faults, ContainerdFault{Origin: at, Reason: fmt.Sprintf(format, args...), Certain: true})
	}
	name := cmp.Or(cri.defaultRuntime.Text, "runc")
	runtimeType, isDefined := cri.runtimes[name]
	isBuiltIn := name == "runc" || strings.HasPrefix(name, "runhcs-wcow-")
	// In containerd 1.x a table of runtimes takes the place of the built-in ones.
	if isVersion1 && len(cri.runtimes) > 0 {
		_, hasWindowsDefault := cri.runtimes["runhcs-wcow-process"]
		isBuiltIn = hasWindowsDefault && cri.defaultRuntime.Text == ""
	}
	if !isDefined && !isBuiltIn && !cri.hasOldDefault {
		add(cmp.Or(cri.defaultRuntime.Origin, pos.Origin{File: files[0].name}),
			"default_runtime_name is %q, which is not among its runtimes", name)
	}
	mayBeOldRuntime := runtimeType == "io.containerd.runtime.v1.linux" || cri.hasOldDefault
	// containerd 2 ignores systemd_cgroup.
	if isVersion1 && cri.systemdCgroup.File != "" && !mayBeOldRuntime {
		add(cri.systemdCgroup, "systemd_cgroup is for the old runtime only, and runc takes SystemdCgroup in its options")
	}
	if cri.hasMirrors && cri.configPath.Text != "" {
		add(cri.configPath.Origin, "the registry has both mirrors and config_path")
	}
	if cri.snapshotter.Text != "" && !hasStartter(files, cri.snapshotter.Text) {
		add(cri.snapshotter.Origin, "the snapshotter %q is neither built in nor among proxy_plugins", cri.snapshotter.Text)
	}
	return faults
}

func hasStartter(files []containerdFile, name string) bool {
	const builtIn = "overlayfs native btrfs zfs devmapper aufs blockfile erofs windows windows-lcow cimfs blockcim"
	return slices.Contains(strings.Fields(builtIn), name) || slices.ContainsFunc(files, func(f containerdFile) bool {
		// A build with a snapshotter of its own has a section for it.
		hasSection := valueAt[table](f.document, "plugins", "io.containerd.snapshotter.v1."+name) != nil
		return hasSection || valueAt[table](f.document, "proxy_plugins", name) != nil
	})
}

// criFaultsOf asks for the release only if it matters, because finding it out is slow.
func criFaultsOf(files []containerdFile, major func() int) []ContainerdFault {
	inOld := criFaults(files, true)
	inNew := criFaults(files, false)
	switch {
	case slices.Equal(inOld, inNew), major() == 1:
		return inOld
	case major() == 2:
		return inNew
	}
	var faults []ContainerdFault
	for _, fault := range slices.Concat(inOld, inNew) {
		fault.Certain = slices.Contains(inOld, fault) && slices.Contains(inNew, fault)
		if !slices.Contains(faults, fault) {
			faults = append(faults, fault)
		}
	}
	return faults
}
