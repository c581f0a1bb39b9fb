package inspect

import (
	"cmp"
	"errors"
	"regexp"
	"slices"
	"strings"

	"github.com/pelletier/go-toml/v2"

	"github.com/kubeletsvc/packer-plugin-kubelet/internal/flags"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/target"
)

// Containerd is what containerd's configuration means for kubelet.
type Containerd struct {
	// Malformed says why a file does not parse. Its Text is empty if all of them do.
	Malformed flags.Word
	// DisabledCRI is the entry of disabled_plugins that turns the CRI plugin off. Its Text is empty if there is none.
	DisabledCRI flags.Word
	// Driver is the cgroup driver of the default runtime. Its Text is empty if that is not known.
	Driver flags.Word
	// IsVersion1 means containerd 1.x, which cannot tell kubelet its driver.
	// Finding that out is slow, so it is left false where the drivers agree anyway.
	IsVersion1 bool
}

// containerdFile is one file of containerd's configuration.
type containerdFile struct {
	Version         int
	Imports         []string
	DisabledPlugins []string `toml:"disabled_plugins"`
	Plugins         map[string]criSection

	name  string
	lines []flags.Word
	// sections has every plugin's section, while Plugins lacks those that have none of its keys.
	sections map[string]any
}

type criSection struct {
	// SystemdCgroup is the setting of a runtime that containerd has since dropped.
	SystemdCgroup bool `toml:"systemd_cgroup"`
	Containerd    struct {
		DefaultRuntime string `toml:"default_runtime_name"`
		Runtimes       map[string]struct {
			Type    string `toml:"runtime_type"`
			Options map[string]any
		}
	}
}

// The names of the CRI plugin in versions 1, 2 and 3 of the configuration.
const (
	criV1 = "cri"
	criV2 = "io.containerd.grpc.v1.cri"
	criV3 = "io.containerd.cri.v1.runtime"
)

func (s *Snapshot) readContainerd(t *target.Target) Containerd {
	main := containerdConfigPath(t)
	if main == "" {
		return Containerd{}
	}
	files, malformed := loadContainerdFiles(t, main)
	found := Containerd{Malformed: malformed}
	if len(files) == 0 {
		return found
	}
	version := files[0].Version
	disabling := []string{criV1}
	if version >= 2 {
		disabling = append(disabling, criV2, criV3, "io.containerd.cri.v1.images")
	}
	for _, file := range files {
		for _, plugin := range file.DisabledPlugins {
			if slices.Contains(disabling, plugin) {
				found.DisabledCRI = flags.Word{Text: plugin, Origin: file.find("disabled_plugins")}
			}
		}
	}
	program := t.FindProgram("containerd")
	if t.OS != target.Linux || program == "" {
		return found
	}
	old := cgroupDriverOf(files, true)
	found.Driver = cgroupDriverOf(files, false)
	if kubelets := s.CgroupDriver(); version < 3 && (old.Text != kubelets || found.Driver.Text != kubelets) {
		// From 2.0 the path of the program's own package has /v2/ in it.
		found.IsVersion1 = t.Files.Contains(program, "github.com/containerd/containerd/cmd/containerd")
	}
	if found.IsVersion1 {
		found.Driver = old
	}
	return found
}

// CgroupDriver is the driver that kubelet is configured with, or "" if that is not known yet.
func (s *Snapshot) CgroupDriver() string {
	const field = "cgroupDriver"
	if _, isSet := s.Config.Effective[field]; isSet || !s.Machine.AwaitsConfig {
		return s.Config.Effective.Meaning(field)
	}
	if s.Service.Today.Manager == "systemd" {
		return "systemd" // This is kubeadm's default.
	}
	return ""
}

// containerdConfigPath returns "" if the service names a file in a way that we cannot follow.
func containerdConfigPath(t *target.Target) string {
	name := "/etc/containerd/config.toml"
	commands := flags.Texts(settingLines(t, serviceFiles(t, "containerd")...))
	if t.Windows != nil {
		name = t.Files.Path("/Program Files/containerd/config.toml")
		if service, _ := t.Windows.Service("containerd"); service != nil {
			commands = []string{service.BinPath}
		}
	}
	option := regexp.MustCompile(`[\s"'](?:--?config|-c)[= ]+(?:"([^"]+)"|([^\s"']*))`)
	for _, match := range option.FindAllStringSubmatch(strings.Join(commands, "\n"), -1) {
		name = match[1] + match[2]
	}
	if !t.Files.IsAbs(name) || !strings.HasSuffix(name, ".toml") {
		return ""
	}
	return name
}

// loadContainerdFiles reads the main file and its imports in containerd's order. It returns no files if one fails.
func loadContainerdFiles(t *target.Target, main string) (files []containerdFile, malformed flags.Word) {
	if isAbsent(t, main) {
		return []containerdFile{{Version: 2, name: main}}, malformed
	}
	seen := map[string]bool{}
	for pending := []string{main}; len(pending) > 0; pending = pending[1:] {
		name := t.Files.Path(pending[0])
		if seen[name] {
			continue
		}
		seen[name] = true
		content, err := t.Files.ReadFile(name)
		if err != nil {
			return nil, malformed
		}
		var untyped struct{ Plugins map[string]any }
		if err := toml.Unmarshal(content, &untyped); err != nil {
			malformed = flags.Word{Text: err.Error(), Origin: flags.Origin{File: name}}
			if decodeError, ok := errors.AsType[*toml.DecodeError](err); ok {
				malformed.Line, _ = decodeError.Position()
			}
			return nil, malformed
		}
		file := containerdFile{name: name, lines: settingLines(t, name), sections: untyped.Plugins}
		if toml.Unmarshal(content, &file) != nil {
			return nil, malformed // Another plugin may use one of CRI's keys for something else.
		}
		files = append(files, file)
		for _, pattern := range file.Imports {
			if !t.Files.IsAbs(pattern) {
				pattern = t.Files.Path(t.Files.Dir(name), pattern)
			}
			pending = append(pending, glob(t, pattern)...)
		}
	}
	return files, malformed
}

// find returns the first line that begins with a key, or else the file as a whole.
func (f containerdFile) find(key string) flags.Origin {
	for _, line := range f.lines {
		if strings.HasPrefix(line.Text, key) {
			return line.Origin
		}
	}
	return flags.Origin{File: f.name}
}

// cgroupDriverOf works out the default runtime's driver. containerd 1.x reads only the
// section of the file's own version, and lets an import replace that section as a whole.
func cgroupDriverOf(files []containerdFile, isVersion1 bool) flags.Word {
	names := []string{criV1, criV2, criV3}
	switch version := files[0].Version; {
	case version >= 3:
		names = []string{criV2, criV3}
	case isVersion1 && version == 2:
		names = []string{criV2}
	case isVersion1:
		names = []string{criV1}
	}
	defaultRuntime := "runc"
	drivers := map[string]flags.Word{}
	unset := flags.Word{Text: "cgroupfs", Origin: flags.Origin{File: files[0].name}}
	for _, file := range files {
		for _, name := range names {
			section := file.Plugins[name]
			if isVersion1 && file.sections[name] != nil {
				defaultRuntime = "runc"
				clear(drivers)
				unset.File = file.name
			}
			if section.SystemdCgroup {
				return flags.Word{}
			}
			defaultRuntime = cmp.Or(section.Containerd.DefaultRuntime, defaultRuntime)
			file.addDrivers(drivers, section)
		}
	}
	if driver, isSet := drivers[defaultRuntime]; isSet {
		return driver
	}
	return unset
}

func (f containerdFile) addDrivers(drivers map[string]flags.Word, section criSection) {
	for name, runtime := range section.Containerd.Runtimes {
		if runtime.Type != "" && !strings.HasPrefix(runtime.Type, "io.containerd.runc.") {
			drivers[name] = flags.Word{} // Other kinds of runtime have options of their own.
			continue
		}
		for key, value := range runtime.Options {
			if !strings.EqualFold(key, "SystemdCgroup") {
				continue
			}
			driver := flags.Word{Text: "cgroupfs", Origin: f.find(key)}
			if value == true {
				driver.Text = "systemd"
			}
			drivers[name] = driver
		}
	}
}
