package check

import (
	"cmp"
	"slices"

	"github.com/kubeletsvc/packer-plugin-kubelet/internal/finding"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/start"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/target"
)

func containerRuntime(s *start.Start) []finding.Finding {
	runtime := s.Machine.Runtime
	if runtime.Served || slices.Contains(runtime.Installed, runtime.Owner) || s.Machine.HasExtensions {
		return nil
	}
	if runtime.Endpoint.Text == "" {
		isReported := slices.ContainsFunc(s.Service.Today.Findings, func(f finding.Finding) bool {
			return f.Rule == finding.RuntimeMissing
		})
		if len(runtime.Installed) > 0 || isReported || s.Options.Runtime() == "" {
			return nil
		}
		return one(finding.RuntimeAbsent.At(s.Service.Today.Origin,
			"None of containerd, CRI-O and cri-dockerd is installed, and kubelet stops without a container runtime.").
			Fixf("Install one, or set runtime_service to the name of yours, or to none.").Stopping().Possible())
	}
	fault := finding.RuntimeAbsent.At(cmp.Or(runtime.Endpoint.Origin, s.Service.Today.Origin),
		"kubelet connects to %s, which no installed runtime serves, and stops when nothing answers.",
		runtime.Endpoint.Text).
		Fixf("Install %s, or correct criSocket or containerRuntimeEndpoint.", cmp.Or(runtime.Owner, "the runtime")).
		Lacking(finding.File(runtime.Endpoint.Text), finding.Program(cmp.Or(runtime.Owner, "containerd"))).
		About(finding.Field("containerRuntimeEndpoint")).Stopping().Pending()
	// Only a booted machine shows that no runtime of an unknown kind has made the socket.
	isSeenAbsent := s.Machine.Booted && s.OS == target.Linux
	isKnownKind := runtime.Owner != "" && runtime.Endpoint.File != ""
	// A template names the socket for this very image, so it is wrong unless runtime_service names another runtime.
	isTemplatesChoice := s.Predicted && runtime.Endpoint.File != "" && !runtime.HasOwn
	return one(fault.CertainIf(s.Process == nil && (isSeenAbsent || isKnownKind || isTemplatesChoice)))
}

// idleRuntime finds an installed runtime that will not answer where kubelet asks.
func idleRuntime(s *start.Start) []finding.Finding {
	runtime := s.Machine.Runtime
	if s.Machine.HasExtensions {
		return nil
	}
	var findings []finding.Finding
	if obstacle := runtime.Obstacle; obstacle.Text != "" {
		fault := finding.RuntimeAbsent.At(obstacle.Origin,
			"The container runtime's service cannot start, because %s, and kubelet stops without it.", obstacle.Text).
			Fixf("Unmask the service, or install the runtime again.")
		findings = append(findings, ofRuntime(s, fault))
	}
	if socket := runtime.Containerd.Socket; runtime.Moved {
		fault := finding.RuntimeAbsent.At(socket.Origin,
			"containerd listens at %s, but kubelet connects to %s, and stops when nothing answers.",
			socket.Text, runtime.Endpoint.Text).Fixf("Correct this address, or criSocket or containerRuntimeEndpoint.")
		findings = append(findings, ofRuntime(s, fault.Lacking(finding.File(runtime.Endpoint.Text))))
	}
	if images := runtime.UnservedImages; images.Text != "" {
		fault := finding.RuntimeAbsent.At(images.Origin,
			"imageServiceEndpoint is %s, which nothing seems to serve, and kubelet stops when nothing answers.",
			images.Text).Fixf("Install and enable that image service, or remove the setting.").Stopping()
		// Only a booted machine shows that no service of an unknown kind has made the socket.
		findings = append(findings, fault.Lacking(finding.File(images.Text)).Pending().CertainIf(s.Machine.Booted))
	}
	return findings
}

// ofRuntime completes a finding about the runtime's files. It is not certain beside a working
// kubelet, which shows that the running runtime has other settings than those files.
func ofRuntime(s *start.Start, fault finding.Finding) finding.Finding {
	fault = fault.About(finding.Service(cmp.Or(s.Machine.Runtime.Owner, "containerd"))).Stopping()
	if s.Process != nil {
		fault.Message = fault.Message.Then("The node works now, but may not once the runtime or the machine restarts.")
		return fault.Possible()
	}
	return fault.Pending()
}
