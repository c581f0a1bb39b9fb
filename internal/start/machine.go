package start

import (
	"io"
	"slices"
	"strings"

	"github.com/kubeletsvc/packer-plugin-kubelet/internal/base/pos"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/kubelet"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/kubelet/flags"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/target"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/target/tree"
)

// Machine holds the facts about the machine and its files that kubelet depends on.
type Machine struct {
	// Booted means that the kernel's present state was read, and is the one that kubelet will meet.
	Booted bool
	// AwaitsConfig means that kubeadm has yet to write the file that --config names.
	AwaitsConfig bool
	// HasExtensions means that system extensions add programs at boot, which we cannot see.
	HasExtensions bool

	Files       []NamedFile
	Providers   Providers
	State       State
	Kubeadm     Kubeadm
	Runtime     Runtime
	Credentials Credentials

	// The rest is gathered on Linux only.
	Swap     Swap
	Cgroups  Cgroups
	Sysctls  []Sysctl
	Capacity Capacity
	// Mounted lists those of the service's programs that are not on the root file system.
	Mounted []MountedProgram
}

// Kubeadm is the kubeadm program.
type Kubeadm struct {
	// Missing means that there is none beside kubelet or on the search path.
	Missing bool
	// PathUnknown means that the target shows no search path, so kubeadm may be on it after all.
	PathUnknown bool
	Path        string
	Version     kubelet.Version
	// WhyIncomplete is set if its download broke off.
	WhyIncomplete string
}

// inspectMachine only reads. A file that it may not read counts as unknown, and never as a fault.
func (s *Start) inspectMachine(t *target.Target) {
	m := &s.Machine
	m.State = s.readState(t)
	s.IsFinal = s.Predicted || s.Joined && !m.State.OnlyCredentials
	// A container that builds an image has the build host's kernel, which says nothing about the node.
	m.Booted = t.Booted && (s.IsFinal || !isContainer(t))
	config := s.Command.Value("config")
	m.AwaitsConfig = t.Files.Same(config, t.Files.Path(target.ConfigFile)) && isAbsent(t, config)
	m.HasExtensions = !t.Booted && len(extensions(t, systemExtensions)) > 0
	m.Files = s.readNamedFiles(t)
	m.Credentials = s.readCredentials(t)
	m.Providers = s.readProviders(t)
	m.Kubeadm = s.findKubeadm(t)
	m.Runtime = s.readRuntime(t)
	if t.OS == target.Linux {
		m.Mounted = s.mountedPrograms(t)
		m.Swap = readSwap(t, m.Booted)
		m.Cgroups = readCgroups(t, m.Booted)
		// The machine that builds an image is not the size of the nodes that boot from it.
		if m.Booted && s.IsFinal && !s.Predicted {
			m.Capacity = readCapacity(t)
		}
		if s.Config.Effective.Meaning("protectKernelDefaults") == "true" {
			m.Sysctls = readSysctls(t, m.Booted)
		}
	}
}

func (s *Start) findKubeadm(t *target.Target) Kubeadm {
	found := Kubeadm{Path: t.FindProgram("kubeadm", t.Files.Dir(s.Kubelet.Path), s.Options.InstallPath)}
	found.Missing = found.Path == ""
	found.PathUnknown = len(t.SearchPath) == 0
	if !found.Missing && s.Kubelet.Version != "" {
		found.WhyIncomplete = kubelet.WhyIncomplete(t, found.Path)
		found.Version = s.VersionOf(found.Path)
	}
	return found
}

func isContainer(t *target.Target) bool {
	if t.OS != target.Linux {
		return false
	}
	environment := "\x00" + readKernelFile(t, "/proc/1/environ")
	return strings.Contains(environment, "\x00container=") ||
		t.Files.Exists("/.dockerenv") || t.Files.Exists("/run/systemd/container")
}

// isAbsent differs from !Exists, which is also true in a folder that we may not enter.
func isAbsent(t *target.Target, name string) bool {
	_, err := t.Files.Stat(name)
	return tree.IsAbsent(err)
}

// readKernelFile reads a file under /proc, which has content although its size is zero.
func readKernelFile(t *target.Target, name string) string {
	file, err := t.Files.Open(name)
	if err != nil {
		return ""
	}
	defer file.Close()
	content, _ := io.ReadAll(io.LimitReader(file, tree.MaxTextSize))
	return strings.TrimSpace(string(content))
}

// glob lists the matches of each pattern in turn.
func glob(t *target.Target, patterns ...string) []string {
	var names []string
	for _, pattern := range patterns {
		matches, _ := t.Files.Glob(pattern)
		names = append(names, matches...)
	}
	return names
}

// settingLines returns the lines of the files that are neither blank nor comments, without surrounding space.
func settingLines(t *target.Target, names ...string) []flags.Word {
	var lines []flags.Word
	for _, name := range names {
		content, _ := t.Files.ReadFile(name)
		for i, line := range strings.Split(string(content), "\n") {
			line = strings.TrimSpace(line)
			if line != "" && line[0] != '#' && line[0] != ';' {
				lines = append(lines, flags.Word{Text: line, Origin: pos.Origin{File: name, Line: i + 1}})
			}
		}
	}
	return lines
}

func anyContains(lines []flags.Word, needle string) bool {
	return slices.ContainsFunc(lines, func(line flags.Word) bool { return strings.Contains(line.Text, needle) })
}
