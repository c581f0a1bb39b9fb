package start

import (
	"cmp"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/pelletier/go-toml/v2"

	"github.com/kubeletsvc/packer-plugin-kubelet/internal/base/pos"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/base/text"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/kubelet/flags"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/target"
)

// Containerd is what containerd's configuration means for kubelet.
type Containerd struct {
	Faults []ContainerdFault
	// Socket is where it is told to listen. Its Text is empty if that is the usual place, or is not known.
	Socket flags.Word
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
	Version int64 `toml:"-"`
	Plugins map[string]criSection

	name    string
	lines   []flags.Word
	content []byte
	// document is the whole file, or nil if it is empty or does not parse.
	document table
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
	// criImages is the half of the plugin that version 3 splits off.
	criImages = "io.containerd.cri.v1.images"
)

func (s *Start) readContainerd(t *target.Target) Containerd {
	main := containerdConfigPath(t)
	if main == "" {
		return Containerd{}
	}
	program := t.FindProgram("containerd")
	major := sync.OnceValue(func() int { return containerdMajor(t, program) })
	files, faults, isWhole := loadContainerdFiles(t, main, major)
	found := Containerd{Faults: faults, DisabledCRI: disabledCRI(files)}
	if !isWhole {
		return found
	}
	found.Faults = append(found.Faults, criFaultsOf(files, major)...)
	found.Socket = containerdSocket(t, files)
	if t.OS != target.Linux || program == "" {
		return found
	}
	for i := range files {
		if toml.Unmarshal(files[i].content, &files[i]) != nil {
			return found // Another plugin may use one of CRI's keys for something else.
		}
	}
	old := cgroupDriverOf(files, true)
	found.Driver = cgroupDriverOf(files, false)
	if kubelets := s.CgroupDriver(); files[0].Version < 3 && (old.Text != kubelets || found.Driver.Text != kubelets) {
		found.IsVersion1 = major() == 1
	}
	if found.IsVersion1 {
		found.Driver = old
	}
	return found
}

// containerdMajor goes by the path of the program's own package, and returns 0 if that is not found.
func containerdMajor(t *target.Target, program string) int {
	switch {
	case t.Files.Contains(program, "github.com/containerd/containerd/cmd/containerd"):
		return 1
	case t.Files.Contains(program, "github.com/containerd/containerd/v2/cmd/containerd"):
		return 2
	}
	return 0
}

func disabledCRI(files []containerdFile) flags.Word {
	var entry flags.Word
	for _, file := range files {
		isOld := files[0].Version == 1 || files[0].document["version"] == nil
		for _, plugin := range file.texts("disabled_plugins") {
			if plugin == criV1 || !isOld && slices.Contains([]string{criV2, criV3, criImages}, plugin) {
				entry = flags.Word{Text: plugin, Origin: file.find("disabled_plugins")}
			}
		}
	}
	return entry
}

// containerdSocket lets the service's --address win over the files, as containerd does.
func containerdSocket(t *target.Target, files []containerdFile) flags.Word {
	var socket flags.Word
	for _, file := range files {
		if address := valueAt[string](file.document, "grpc", "address"); address != "" {
			socket = flags.Word{Text: address, Origin: pos.Origin{File: file.name}}
			socket.Line = text.LineOf(string(file.content), address)
		}
	}
	option := regexp.MustCompile(`containerd["']? (?:.* )?(?:--?address|-a)[= ]+["']?([^\s"']+)`)
	for _, line := range settingLines(t, serviceFiles(t, "containerd")...) {
		if match := option.FindStringSubmatch(line.Text); match != nil {
			socket = flags.Word{Text: match[1], Origin: line.Origin}
		}
	}
	if !strings.HasPrefix(socketOf(socket.Text), "/") || t.OS != target.Linux {
		return flags.Word{}
	}
	return socket
}

// CgroupDriver is the driver that kubelet is configured with, or "" if that is not known yet.
func (s *Start) CgroupDriver() string {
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

// loadContainerdFiles reads the main file and its imports in containerd's order.
// isWhole is false if one of them cannot be read or parsed.
func loadContainerdFiles(
	t *target.Target, main string, major func() int,
) (files []containerdFile, faults []ContainerdFault, isWhole bool) {
	if isAbsent(t, main) {
		return []containerdFile{{Version: 2, name: main}}, nil, true
	}
	isWhole = true
	seen := map[string]bool{}
	for pending := []string{main}; len(pending) > 0; pending = pending[1:] {
		name := t.Files.Path(pending[0])
		if seen[name] {
			continue
		}
		seen[name] = true
		content, err := t.Files.ReadFile(name)
		if err != nil {
			return files, faults, false
		}
		file := containerdFile{name: name, lines: settingLines(t, name)}
		faults = append(faults, file.parse(content, major)...)
		if file.document == nil && len(faults) > 0 {
			return files, faults, false
		}
		file.Version = valueAt[int64](file.document, "version")
		files = append(files, file)
		for _, pattern := range file.texts("imports") {
			if !t.Files.IsAbs(pattern) {
				pattern = t.Files.Path(t.Files.Dir(name), pattern)
			}
			if strings.Contains(pattern, "*") || !isAbsent(t, pattern) {
				pending = append(pending, glob(t, pattern)...)
				continue
			}
			isWhole = false
			if stateOf(t, pattern) == FileAbsent {
				fault := file.fault("imports", "it imports %s, which does not exist", pattern)
				// The service may write the file before it starts containerd.
				fault.Certain = !anyContains(settingLines(t, serviceFiles(t, "containerd")...), t.Files.Base(pattern))
				faults = append(faults, fault)
			}
		}
	}
	return files, faults, isWhole
}

// find returns the first line that begins with a key, or else the file as a whole.
func (f containerdFile) find(key string) pos.Origin {
	for _, line := range f.lines {
		if strings.HasPrefix(line.Text, key) {
			return line.Origin
		}
	}
	return pos.Origin{File: f.name}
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
	unset := flags.Word{Text: "cgroupfs", Origin: pos.Origin{File: files[0].name}}
	for _, file := range files {
		for _, name := range names {
			section := file.Plugins[name]
			if isVersion1 && valueAt[table](file.document, "plugins", name) != nil {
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
