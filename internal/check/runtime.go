package check

import (
	"cmp"
	"slices"
	"strings"

	"github.com/kubeletsvc/packer-plugin-kubelet/internal/finding"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/kubelet/flags"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/start"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/target"
)

// runtime is one of the container runtimes that kubeadm looks for.
type runtime struct {
	program, service, socket, pipe string
	// configure reads its configuration. It is nil for one whose configuration we do not read.
	configure func(*start.Start) runtimeConfig
}

// runtimeConfig is what a runtime's configuration means for kubelet.
type runtimeConfig struct {
	findings []finding.Finding
	// socket is where it is told to listen. Its Text is empty if that is the usual place, or is not known.
	socket flags.Word
	// driver is its cgroup driver. Its Text is empty if that is not known.
	driver flags.Word
	// tellsDriver reports whether it may tell kubelet that driver. Finding that out can be slow.
	tellsDriver func() bool
	// driverFix says how to give it another driver.
	driverFix func(driver string) finding.Text
}

var runtimes = []runtime{
	{"containerd", "containerd", "/run/containerd/containerd.sock", "containerd-containerd", readContainerd},
	{"crio", "crio", "/run/crio/crio.sock", "", readCRIO},
	{"cri-dockerd", "cri-docker", "/run/cri-dockerd.sock", "cri-dockerd", nil},
}

// ownsUsually reports whether a socket or a pipe is the one on which the runtime listens by default.
func (r runtime) ownsUsually(socket string) bool {
	return socket == r.socket || r.pipe != "" && socket == pipeFolder+r.pipe
}

func installedRuntimes(t *target.Target) []runtime {
	type key struct{}
	installed, _ := target.Reuse(t, key{}, func(t *target.Target) ([]runtime, error) {
		return slices.DeleteFunc(slices.Clone(runtimes), func(r runtime) bool {
			return t.FindProgram(r.program) == "" && !hasService(t, r.service)
		}), nil
	})
	return installed
}

// hasOwnRuntime reports whether runtime_service names an installed runtime of a kind that we do not know.
func hasOwnRuntime(s *start.Start) bool {
	own := strings.TrimSuffix(s.Options.Runtime(), ".service")
	isKnown := slices.ContainsFunc(runtimes, func(r runtime) bool { return r.service == own })
	return own != "" && !isKnown && hasService(s.Target, own)
}

// DetectedSocket returns the socket that kubeadm would find by itself, or "" for its default.
func DetectedSocket(s *start.Start) string {
	installed := installedRuntimes(s.Target)
	switch {
	case len(installed) != 1 || hasOwnRuntime(s):
		return ""
	case s.OS == target.Linux:
		return "/var" + installed[0].socket
	case installed[0].pipe != "":
		return pipeFolder + installed[0].pipe
	}
	return ""
}

const endpointField = "containerRuntimeEndpoint"

// containerRuntime finds the runtime that kubelet will connect to, and what keeps it from answering.
func containerRuntime(p *pass) {
	// The endpoint is empty where kubeadm has yet to choose. From 1.34 it merges that into the main file, so a node's
	// default is kubelet's own.
	var endpoint flags.Word
	if setting, isSet := p.config[endpointField]; isSet || p.IsFinal && !p.AwaitsConfig && p.OS == target.Linux {
		endpoint = flags.Word{Text: p.config.Meaning(endpointField), Origin: setting.Origin}
	}
	socket := socketOf(endpoint.Text)
	installed := installedRuntimes(p.Target)
	unservedImages(p, socket, installed)
	for _, r := range installed {
		isUsed := r.ownsUsually(socket) || socket == "" && len(installed) == 1 && !hasOwnRuntime(p.Start)
		var config runtimeConfig
		if r.configure != nil && (isUsed || socket != "" && usualOwner(socket) == "") {
			config = r.configure(p.Start)
		}
		if isUsed || socket != "" && socketOf(config.socket.Text) == socket {
			r.judge(p, config, endpoint)
			return
		}
	}
	expectsKnownRuntime := func() bool { return p.Options.Runtime() != "" && !hasOwnRuntime(p.Start) }
	isReported := func(f finding.Finding) bool { return f.Rule == finding.RuntimeMissing }
	switch {
	case p.HasExtensions:
	case socket == "" && len(installed) == 0:
		if !slices.ContainsFunc(p.Service.Today.Findings, isReported) && expectsKnownRuntime() {
			p.stops(finding.RuntimeAbsent.At(p.Service.Today.Origin,
				"None of containerd, CRI-O and cri-dockerd is installed, and kubelet stops without a container runtime.").
				Possible().Fixf("Install one, or set runtime_service to the name of yours, or to none."))
		}
	case socket != "" && !isServed(p.Target, endpoint.Text),
		// Nothing shows who listens on a pipe, but the runtimes that we know of do not listen on this one.
		pipeOf(socket) != "" && expectsKnownRuntime() && p.Process == nil:
		unservedEndpoint(p, endpoint)
	}
}

// usualOwner returns the runtime that listens on a socket by default, or "".
func usualOwner(socket string) string {
	for _, r := range runtimes {
		if r.ownsUsually(socket) {
			return r.program
		}
	}
	return ""
}

// judge finds why an installed runtime will not serve kubelet.
func (r runtime) judge(p *pass, config runtimeConfig, endpoint flags.Word) {
	if p.Target.Windows != nil {
		r.brokenWindowsService(p)
	}
	if !p.HasExtensions {
		r.brokenService(p)
		r.movedSocket(p, config.socket, endpoint)
	}
	for _, fault := range config.findings {
		r.fails(p, fault)
	}
	r.otherDriver(p, config)
}

// fails adds a fault that keeps the runtime from serving kubelet.
func (r runtime) fails(p *pass, fault finding.Finding) {
	if p.Process != nil {
		// A working kubelet shows that the running runtime has other settings than its files.
		fault.Message = fault.Message.Then("The node works now, but may not once the runtime or the machine restarts.")
	}
	p.stops(fault.About(finding.Service(r.service), finding.Program(r.program)).CertainIf(p.Process == nil))
}

// otherDriver finds a runtime with another cgroup driver than kubelet's. kubelet then starts, and its pods fail.
func (r runtime) otherDriver(p *pass, config runtimeConfig) {
	kubelets := p.cgroupDriver()
	isComparable := config.driver.Text != "" && (kubelets == "systemd" || kubelets == "cgroupfs")
	if !isComparable || config.driver.Text == kubelets || p.Config.Unreadable != nil || p.OS != target.Linux {
		return
	}
	// kubelet may take the driver from the runtime, and ignore its own setting.
	const gate = "featureGates.KubeletCgroupDriverFromCRI"
	mayAsk := p.minor == 0 || p.minor >= 31
	if _, isSet := p.config[gate]; isSet {
		mayAsk = p.config.Meaning(gate) == "true"
	}
	// Without cgroupsPerQOS kubelet makes no groups for pods, so the two have none to disagree about.
	if p.isOff("cgroupsPerQOS") || mayAsk && config.tellsDriver() {
		return
	}
	// The runtime of a node may be running with other settings than its files have.
	p.add(finding.CgroupDriverDiffers.At(config.driver.Origin,
		"%s uses the cgroup driver %s and kubelet %s, so pods fail or keep restarting.",
		r.program, config.driver.Text, kubelets).
		About(finding.Field("cgroupDriver"), finding.Service(r.service), finding.Program(r.program)).
		Pending().CertainIf(p.Predicted || !p.Joined).Fixf("%v", config.driverFix(kubelets)))
}

func unservedEndpoint(p *pass, endpoint flags.Word) {
	owner := usualOwner(socketOf(endpoint.Text))
	// Only a booted machine shows that no runtime of an unknown kind has made the socket.
	isSeenAbsent := p.HasNodesKernel && p.OS == target.Linux
	// A template names the socket for this very image, so it is wrong unless runtime_service names another runtime.
	isChosen := endpoint.File != "" && (owner != "" || p.Predicted && !hasOwnRuntime(p.Start))
	p.stops(finding.RuntimeAbsent.At(cmp.Or(endpoint.Origin, p.Service.Today.Origin),
		"kubelet connects to %s, which no installed runtime serves, and stops when nothing answers.", endpoint.Text).
		Lacking(finding.File(socketOf(endpoint.Text)), finding.Program(cmp.Or(owner, "containerd"))).
		About(finding.Field(endpointField)).CertainIf(p.Process == nil && (isSeenAbsent || isChosen)).
		Fixf("Install %s, or correct criSocket or containerRuntimeEndpoint.", cmp.Or(owner, "the runtime")))
}

func unservedImages(p *pass, runtimeSocket string, installed []runtime) {
	const field = "imageServiceEndpoint"
	endpoint := p.config.Text(field)
	socket := socketOf(endpoint)
	isOfRuntime := socket == runtimeSocket ||
		slices.ContainsFunc(installed, func(r runtime) bool { return r.ownsUsually(socket) })
	if socket != "" && !p.HasExtensions && !isOfRuntime && !isServed(p.Target, endpoint) {
		// Only a booted machine shows that no service of an unknown kind has made the socket.
		p.stops(finding.RuntimeAbsent.At(p.config[field].Origin,
			"imageServiceEndpoint is %s, which nothing seems to serve, and kubelet stops when nothing answers.", endpoint).
			Lacking(finding.File(socket)).CertainIf(p.HasNodesKernel).
			Fixf("Install and enable that image service, or remove the setting."))
	}
}
