package check

import (
	"cmp"
	"path"
	"slices"

	"github.com/kubeletsvc/packer-plugin-kubelet/internal/report"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/start"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/target"
)

// RuntimeAbsent means that no container runtime is installed, or none that serves kubelet's endpoint.
const RuntimeAbsent report.Code = "runtime-absent"

func containerRuntime(s *start.Snapshot) []report.Finding {
	runtime := s.Machine.Runtime
	if runtime.Served || slices.Contains(runtime.Installed, runtime.Owner) || s.Machine.HasExtensions {
		return nil
	}
	if runtime.Endpoint.Text == "" {
		isReported := slices.ContainsFunc(s.Service.Today.Findings, func(f report.Finding) bool {
			return f.Code == report.RuntimeMissing
		})
		if len(runtime.Installed) > 0 || isReported || s.Options.Runtime() == "" {
			return nil
		}
		return one(RuntimeAbsent.Warnf(s.Service.Today.Origin,
			"None of containerd, CRI-O and cri-dockerd is installed, and kubelet stops without a container runtime.").
			Fixf("Install one, or set runtime_service to the name of yours, or to none.").Stopping())
	}
	finding := RuntimeAbsent.Warnf(cmp.Or(runtime.Endpoint.Origin, s.Service.Today.Origin),
		"kubelet connects to %s, which no installed runtime serves, and stops when nothing answers.",
		runtime.Endpoint.Text).
		Fixf("Install %s, or correct criSocket or containerRuntimeEndpoint.", cmp.Or(runtime.Owner, "the runtime")).
		Stopping()
	// Only a booted machine shows that no runtime of an unknown kind has made the socket.
	isSeenAbsent := s.Machine.Booted && s.OS == target.Linux
	isKnownKind := runtime.Owner != "" && runtime.Endpoint.File != ""
	// A template names the socket for this very image, so it is wrong unless runtime_service names another runtime.
	isTemplatesChoice := s.Join != nil && runtime.Endpoint.File != "" && !runtime.HasOwn
	if s.Process == nil && (isSeenAbsent || isKnownKind || isTemplatesChoice) {
		finding = gap(s, finding, path.Base(runtime.Endpoint.Text))
	}
	return one(finding)
}

// idleRuntime finds an installed runtime that will not answer where kubelet asks.
func idleRuntime(s *start.Snapshot) []report.Finding {
	runtime := s.Machine.Runtime
	if s.Machine.HasExtensions {
		return nil
	}
	var findings []report.Finding
	if obstacle := runtime.Obstacle; obstacle.Text != "" {
		finding := RuntimeAbsent.Warnf(obstacle.Origin,
			"The container runtime's service cannot start, because %s, and kubelet stops without it.", obstacle.Text).
			Fixf("Unmask the service, or install the runtime again.")
		findings = append(findings, runtimeGap(s, finding, "unmask"))
	}
	if socket := runtime.Containerd.Socket; runtime.Moved {
		finding := RuntimeAbsent.Warnf(socket.Origin,
			"containerd listens at %s, but kubelet connects to %s, and stops when nothing answers.",
			socket.Text, runtime.Endpoint.Text).Fixf("Correct this address, or criSocket or containerRuntimeEndpoint.")
		findings = append(findings, runtimeGap(s, finding, path.Base(socket.Text)))
	}
	if images := runtime.UnservedImages; images.Text != "" {
		finding := RuntimeAbsent.Warnf(images.Origin,
			"imageServiceEndpoint is %s, which nothing seems to serve, and kubelet stops when nothing answers.",
			images.Text).Fixf("Install and enable that image service, or remove the setting.").Stopping()
		// Only a booted machine shows that no service of an unknown kind has made the socket.
		if s.Machine.Booted {
			finding = gap(s, finding, path.Base(images.Text))
		}
		findings = append(findings, finding)
	}
	return findings
}

// runtimeGap is a gap in the runtime's files. It stays a warning beside a working
// kubelet, which shows that the running runtime has other settings than those files.
func runtimeGap(s *start.Snapshot, finding report.Finding, clue string) report.Finding {
	if s.Process != nil {
		finding.Message += " The node works now, but may not once the runtime or the machine restarts."
		return finding.Stopping()
	}
	return gap(s, finding.Stopping(), clue)
}
