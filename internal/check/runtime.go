package check

import (
	"cmp"
	"slices"
	"strings"

	"github.com/kubeletsvc/packer-plugin-kubelet/internal/base/pos"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/finding"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/kubelet/flags"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/start"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/target"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/target/tree"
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

// endpointOf returns where kubelet connects to. Its Text is empty where kubeadm has yet to choose.
func endpointOf(s *start.Start) flags.Word {
	setting, isSet := s.Config.Effective[endpointField]
	// From 1.34 kubeadm merges the endpoint into the main file, so a node's default is kubelet's own.
	if isSet || s.IsFinal && !s.AwaitsConfig && s.OS == target.Linux {
		return flags.Word{Text: s.Config.Effective.Meaning(endpointField), Origin: setting.Origin}
	}
	return flags.Word{}
}

// containerRuntime finds the runtime that kubelet will connect to, and what keeps it from answering.
func containerRuntime(s *start.Start) []finding.Finding {
	endpoint := endpointOf(s)
	socket := socketOf(endpoint.Text)
	installed := installedRuntimes(s.Target)
	findings := unservedImages(s, socket, installed)
	for _, r := range installed {
		isOnlyOne := socket == "" && len(installed) == 1 && !hasOwnRuntime(s)
		var config runtimeConfig
		if r.configure != nil && (isOnlyOne || r.ownsUsually(socket) || socket != "" && usualOwner(socket) == "") {
			config = r.configure(s)
		}
		if isOnlyOne || r.ownsUsually(socket) || socket != "" && socketOf(config.socket.Text) == socket {
			return slices.Concat(findings, r.judge(s, config, endpoint))
		}
	}
	switch {
	case s.HasExtensions:
		return findings
	case socket == "" && len(installed) == 0:
		return append(findings, noRuntime(s)...)
	case socket != "" && !isServed(s.Target, endpoint.Text),
		// Nothing shows who listens on a pipe, but the runtimes that we know of do not listen on this one.
		pipeOf(socket) != "" && s.Options.Runtime() != "" && !hasOwnRuntime(s) && s.Process == nil:
		return append(findings, unservedEndpoint(s, endpoint))
	}
	return findings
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
func (r runtime) judge(s *start.Start, config runtimeConfig, endpoint flags.Word) []finding.Finding {
	var findings []finding.Finding
	if !s.HasExtensions {
		findings = slices.Concat(r.brokenService(s), r.movedSocket(s, config.socket, endpoint))
	}
	findings = append(findings, config.findings...)
	for i, found := range findings {
		found = found.About(finding.Service(r.service), finding.Program(r.program)).Stopping()
		if s.Process != nil {
			// A working kubelet shows that the running runtime has other settings than its files.
			found.Message = found.Message.Then("The node works now, but may not once the runtime or the machine restarts.")
			found = found.Possible()
		} else if found.Certainty == finding.Certain {
			found = found.Pending()
		}
		findings[i] = found
	}
	return append(findings, r.otherDriver(s, config)...)
}

func noRuntime(s *start.Start) []finding.Finding {
	isReported := slices.ContainsFunc(s.Service.Today.Findings, func(f finding.Finding) bool {
		return f.Rule == finding.RuntimeMissing
	})
	if isReported || s.Options.Runtime() == "" || hasOwnRuntime(s) {
		return nil
	}
	return one(finding.RuntimeAbsent.At(s.Service.Today.Origin,
		"None of containerd, CRI-O and cri-dockerd is installed, and kubelet stops without a container runtime.").
		Stopping().Possible().Fixf("Install one, or set runtime_service to the name of yours, or to none."))
}

func unservedEndpoint(s *start.Start, endpoint flags.Word) finding.Finding {
	owner := usualOwner(socketOf(endpoint.Text))
	// Only a booted machine shows that no runtime of an unknown kind has made the socket.
	isSeenAbsent := s.HasNodesKernel && s.OS == target.Linux
	// A template names the socket for this very image, so it is wrong unless runtime_service names another runtime.
	isChosen := endpoint.File != "" && (owner != "" || s.Predicted && !hasOwnRuntime(s))
	return finding.RuntimeAbsent.At(cmp.Or(endpoint.Origin, s.Service.Today.Origin),
		"kubelet connects to %s, which no installed runtime serves, and stops when nothing answers.", endpoint.Text).
		Lacking(finding.File(socketOf(endpoint.Text)), finding.Program(cmp.Or(owner, "containerd"))).
		About(finding.Field(endpointField)).Stopping().Pending().
		CertainIf(s.Process == nil && (isSeenAbsent || isChosen)).
		Fixf("Install %s, or correct criSocket or containerRuntimeEndpoint.", cmp.Or(owner, "the runtime"))
}

func unservedImages(s *start.Start, runtimeSocket string, installed []runtime) []finding.Finding {
	const field = "imageServiceEndpoint"
	endpoint := s.Config.Effective.Text(field)
	socket := socketOf(endpoint)
	isOfRuntime := socket == runtimeSocket ||
		slices.ContainsFunc(installed, func(r runtime) bool { return r.ownsUsually(socket) })
	if socket == "" || s.HasExtensions || isOfRuntime || isServed(s.Target, endpoint) {
		return nil
	}
	// Only a booted machine shows that no service of an unknown kind has made the socket.
	return one(finding.RuntimeAbsent.At(s.Config.Effective[field].Origin,
		"imageServiceEndpoint is %s, which nothing seems to serve, and kubelet stops when nothing answers.", endpoint).
		Lacking(finding.File(socket)).Stopping().Pending().CertainIf(s.HasNodesKernel).
		Fixf("Install and enable that image service, or remove the setting."))
}

// brokenService finds a systemd unit of the runtime that is masked, or that runs a program which is not there.
func (r runtime) brokenService(s *start.Start) []finding.Finding {
	t := s.Target
	if t.Windows != nil {
		return r.brokenWindowsService(s)
	}
	// Under another runtime_service, some other unit may run the same program.
	if s.Service.Today.Manager != "systemd" || strings.TrimSuffix(s.Options.Runtime(), ".service") != r.program {
		return nil
	}
	var unitFile string
	var dropIns []string
	for _, name := range serviceFiles(t, r.program) {
		if strings.HasSuffix(name, ".service") {
			unitFile = name
		} else if strings.Contains(name, ".service.d/") {
			dropIns = append(dropIns, name)
		}
	}
	cannotStart := func(at pos.Origin, why string) []finding.Finding {
		return one(finding.RuntimeAbsent.
			At(at, "The container runtime's service cannot start, because %s, and kubelet stops without it.", why).
			Fixf("Unmask the service, or install the runtime again."))
	}
	if resolved, _ := t.Files.Resolve(unitFile); resolved == tree.Null {
		return cannotStart(pos.Origin{File: unitFile}, "it is masked")
	}
	if !t.Booted {
		return nil // The program may be on a file system that is mounted only at boot.
	}
	var findings []finding.Finding
	for _, line := range settingLines(t, append([]string{unitFile}, dropIns...)...) {
		if command, isCommand := strings.CutPrefix(line.Text, "ExecStart="); isCommand {
			findings = nil
			executable, _, _ := strings.Cut(command, " ")
			if !strings.ContainsAny(executable, `%\`) && stateOf(t, executable) == absent {
				findings = cannotStart(line.Origin, executable+" does not exist")
			}
		}
	}
	return findings
}
