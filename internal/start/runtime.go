package start

import (
	"slices"
	"strings"

	"github.com/kubeletsvc/packer-plugin-kubelet/internal/base/pos"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/kubelet/flags"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/target"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/target/tree"
)

// Runtime is the container runtime that kubelet will connect to.
type Runtime struct {
	// Endpoint is empty where kubeadm has yet to choose one, which it does from those that are running.
	Endpoint flags.Word
	// Owner is the runtime whose usual socket the endpoint is, or "".
	Owner string
	// Served means that the socket exists, or that a service's files name it.
	Served bool
	// Installed lists the runtimes that have a program or a service.
	Installed []string
	// HasOwn means that one of them is of an unknown kind, and was named with runtime_service.
	HasOwn bool
	// Obstacle says why the runtime's service cannot start. Its Text is empty if nothing shows that.
	Obstacle flags.Word
	// Moved means that the endpoint is containerd's usual socket, and that it listens elsewhere.
	Moved bool
	// UnservedImages is the imageServiceEndpoint, if there is no sign of anything that listens there.
	UnservedImages flags.Word
	// Containerd is read only if that is the runtime which kubelet will use.
	Containerd Containerd
}

// knownRuntime is one of the runtimes that kubeadm looks for.
type knownRuntime struct{ program, service, socket, pipe string }

var knownRuntimes = []knownRuntime{
	{"containerd", "containerd", "/run/containerd/containerd.sock", "containerd-containerd"},
	{"crio", "crio", "/run/crio/crio.sock", ""},
	{"cri-dockerd", "cri-docker", "/run/cri-dockerd.sock", "cri-dockerd"},
}

func (s *Start) readRuntime(t *target.Target) Runtime {
	const field = "containerRuntimeEndpoint"
	var runtime Runtime
	setting, isSet := s.Config.Effective[field]
	// From 1.34 kubeadm merges the endpoint into the main file, so a node's default is kubelet's own.
	if isSet || s.IsFinal && !s.Machine.AwaitsConfig && t.OS == target.Linux {
		runtime.Endpoint = flags.Word{Text: s.Config.Effective.Meaning(field), Origin: setting.Origin}
	}
	socket := socketOf(runtime.Endpoint.Text)
	for _, known := range knownRuntimes {
		if t.FindProgram(known.program) != "" || hasService(t, known.service) {
			runtime.Installed = append(runtime.Installed, known.program)
		}
		if socket == known.socket || known.pipe != "" && strings.HasSuffix(socket, "/pipe/"+known.pipe) {
			runtime.Owner = known.program
		}
	}
	if own := strings.TrimSuffix(s.Options.Runtime(), ".service"); own != "" && hasService(t, own) {
		isKnown := slices.ContainsFunc(knownRuntimes, func(known knownRuntime) bool { return known.service == own })
		if !isKnown {
			runtime.Installed = append(runtime.Installed, own)
			runtime.HasOwn = true
		}
	}
	if socket != "" && !slices.Contains(runtime.Installed, runtime.Owner) {
		runtime.Served = isServed(t, runtime.Endpoint.Text, runtime.Owner)
	}
	runtime.UnservedImages = s.unservedImages(t, runtime)
	used := runtime.Owner
	if socket == "" && len(runtime.Installed) == 1 {
		used = runtime.Installed[0]
	}
	runtime.Obstacle = s.runtimeObstacle(t, used)
	if !slices.Contains(runtime.Installed, "containerd") {
		return runtime
	}
	if used == "containerd" {
		runtime.Containerd = s.readContainerd(t)
		runtime.Moved = isMoved(t, socket, socketOf(runtime.Containerd.Socket.Text))
	} else if used == "" && socket != "" {
		containerd := s.readContainerd(t)
		if socketOf(containerd.Socket.Text) == socket {
			runtime.Containerd = containerd
		}
	}
	return runtime
}

// isMoved is false if a link joins the two sockets, or if something that could make such a link names kubelet's.
func isMoved(t *target.Target, kubelets, containerds string) bool {
	if kubelets == "" || containerds == "" || kubelets == containerds || t.Files.Same(kubelets, containerds) {
		return false
	}
	makers := slices.Concat(serviceFiles(t, "containerd"), glob(t, "/etc/tmpfiles.d/*", "/usr/lib/tmpfiles.d/*"))
	return !anyContains(settingLines(t, makers...), strings.TrimPrefix(kubelets, "/run"))
}

func (s *Start) unservedImages(t *target.Target, runtime Runtime) flags.Word {
	const field = "imageServiceEndpoint"
	endpoint := flags.Word{Text: s.Config.Effective.Text(field), Origin: s.Config.Effective[field].Origin}
	socket := socketOf(endpoint.Text)
	isOfRuntime := socket == socketOf(runtime.Endpoint.Text) || slices.ContainsFunc(knownRuntimes,
		func(known knownRuntime) bool {
			return known.socket == socket && slices.Contains(runtime.Installed, known.program)
		})
	if isOfRuntime || isServed(t, endpoint.Text, "") {
		return flags.Word{}
	}
	return endpoint
}

// runtimeObstacle finds a systemd unit of the runtime that is masked, or that runs a program which is not there.
func (s *Start) runtimeObstacle(t *target.Target, program string) flags.Word {
	service := strings.TrimSuffix(s.Options.Runtime(), ".service")
	// Under another runtime_service, some other unit may run the same program.
	if s.Service.Today.Manager != "systemd" || program == "" || service != program {
		return flags.Word{}
	}
	var unit string
	var dropIns []string
	for _, name := range serviceFiles(t, service) {
		if strings.HasSuffix(name, ".service") {
			unit = name
		} else if strings.Contains(name, ".service.d/") {
			dropIns = append(dropIns, name)
		}
	}
	if resolved, _ := t.Files.Resolve(unit); resolved == tree.Null {
		return flags.Word{Text: "it is masked", Origin: pos.Origin{File: unit}}
	}
	var obstacle flags.Word
	if !t.Booted {
		return obstacle // The program may be on a file system that is mounted only at boot.
	}
	for _, line := range settingLines(t, append([]string{unit}, dropIns...)...) {
		if command, isCommand := strings.CutPrefix(line.Text, "ExecStart="); isCommand {
			obstacle = flags.Word{}
			executable, _, _ := strings.Cut(command, " ")
			if !strings.ContainsAny(executable, `%\`) && stateOf(t, executable) == FileAbsent {
				obstacle = flags.Word{Text: executable + " does not exist", Origin: line.Origin}
			}
		}
	}
	return obstacle
}

// socketOf returns an endpoint's path in one spelling.
func socketOf(endpoint string) string {
	socket := strings.ReplaceAll(unixPath(endpoint), `\`, "/")
	if rest, ok := strings.CutPrefix(socket, "/var/run/"); ok {
		return "/run/" + rest
	}
	return socket
}

// unixPath reads a unix: address as a URL, as kubelet does. So in unix://run/a.sock, "run" is a host and is dropped.
func unixPath(endpoint string) string {
	rest, hasHost := strings.CutPrefix(endpoint, "unix://")
	if start := strings.Index(rest, "/"); hasHost && start >= 0 {
		return rest[start:]
	}
	return strings.TrimPrefix(endpoint, "unix:")
}

func hasService(t *target.Target, name string) bool {
	if t.Windows != nil {
		service, err := t.Windows.Service(name)
		return err != nil || service != nil
	}
	return len(serviceFiles(t, name)) > 0
}

// serviceFiles lists the files that define a service under systemd or OpenRC. Later ones win.
func serviceFiles(t *target.Target, name string) []string {
	var units, dropIns []string
	for _, dir := range []string{"/lib", "/usr/lib", "/usr/local/lib", "/run", "/etc"} {
		units = append(units, dir+"/systemd/system/"+name+".service")
		dropIns = append(dropIns, dir+"/systemd/system/"+name+".service.d/*.conf")
	}
	found := glob(t, append(units, "/etc/init.d/"+name)...)
	if len(found) == 0 {
		return nil
	}
	return append(found, glob(t, append(dropIns, "/etc/conf.d/"+name)...)...)
}

// isServed looks for any sign of something that listens at the endpoint. It never connects.
func isServed(t *target.Target, endpoint, owner string) bool {
	socket := socketOf(endpoint)
	if !strings.HasPrefix(socket, "/") || t.OS != target.Linux {
		// Nothing shows who listens on a port or a pipe, unless it has a runtime's usual name.
		return owner == ""
	}
	if !isAbsent(t, socket) || !isAbsent(t, unixPath(endpoint)) {
		return true
	}
	files := glob(t, "/etc/containerd/*.toml", "/etc/containerd/*/*.toml", "/etc/crio/*.conf", "/etc/crio/*/*",
		"/etc/systemd/system/*.s*", "/etc/systemd/system/*.d/*.conf", "/usr/lib/systemd/system/*.socket",
		"/etc/conf.d/*")
	files = slices.DeleteFunc(files, func(name string) bool { return strings.Contains(name, target.Service) })
	// A unit may write /run as %t.
	return anyContains(settingLines(t, files...), strings.TrimPrefix(socket, "/run"))
}

// DetectedSocket returns the socket that kubeadm would find by itself, or "" for its default.
func (s *Start) DetectedSocket() string {
	for _, known := range knownRuntimes {
		switch {
		case !slices.Equal(s.Machine.Runtime.Installed, []string{known.program}):
		case s.OS == target.Linux:
			return "/var" + known.socket
		case known.pipe != "":
			return "//./pipe/" + known.pipe
		}
	}
	return ""
}
