package rules

import (
	"strings"

	"github.com/kubeletsvc/packer-plugin-kubelet/internal/base/text"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/finding"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/kubelet/kubeletconfig"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/kubelet/tables"
)

// gates checks the feature gates. From 1.32 kubelet applies them after each layer, so a later one cannot correct them.
func gates(s *start) {
	layers := []kubeletconfig.Config{s.config}
	if s.minor >= 32 {
		layers = append(layers, s.node.Files, s.node.Base)
	}
	reported := map[string]bool{}
	for _, layer := range layers {
		inLayer := *s
		inLayer.config = layer
		for _, name := range layer.Keys("featureGates") {
			if fault, found := inLayer.checkGate(name); found && !reported[name] {
				reported[name] = true
				fault.Rule = finding.GateRejected
				s.add(fault)
			}
		}
	}
}

func (s *start) checkGate(name string) (fault finding.Finding, found bool) {
	gate, exists := tables.FeatureGates().Find(name, s.minor)
	fault = s.fieldFault(fields{"featureGates." + name},
		"kubelet 1.%d has the feature gate %s locked to %t.", s.minor, name, gate.Default).Fixf("Remove it.")
	if exists {
		return fault.About(finding.Value(name), thisKubelet), gate.Locked && s.config.Gate(name, s.minor) != gate.Default
	}
	if meant := text.Closest(name, tables.FeatureGates().Names(s.minor)); meant != "" {
		fault = fault.Fixf("Write %s, if that is what you meant.", meant)
	}
	return s.explainUnknown(fault, tables.FeatureGates(), name, "feature gate "+name), true
}

func gateNeeds(s *start) {
	if len(s.config.Keys("featureGates")) == 0 {
		return // A release's defaults agree with each other.
	}
	for _, gate := range tables.FeatureGates().In(s.minor) {
		for needed := range strings.FieldsSeq(gate.Needs) {
			if s.gate(gate.Name) && !s.gate(needed) {
				fault := s.fieldFault(fields{"featureGates." + needed, "featureGates." + gate.Name},
					"The feature gate %s is on, and needs %s, which is off.", gate.Name, needed)
				fault.Rule = finding.GateRejected
				s.add(fault.Fixf("Turn %s on, or %s off.", needed, gate.Name))
			}
		}
	}
}

// These fields exist only while a gate is on.
const (
	restartPeriod = "crashLoopBackOff.maxContainerRestartPeriod"
	pullPolicy    = "imagePullCredentialsVerificationPolicy"
	allowlist     = "preloadedImagesVerificationAllowlist"
)

// gatedFields finds the fields that are used while their gate is off.
func gatedFields(s *start) {
	needs := func(gate string, isUsed func(path string) bool, paths ...string) {
		for _, path := range paths {
			if s.has(path) && isUsed(path) && !s.gate(gate) {
				s.add(s.fieldFault(fields{path, "featureGates." + gate}, "%s needs the feature gate %s, which is off.",
					s.name(path), gate).Fixf("Turn the gate on, or remove the field."))
			}
		}
	}
	is := func(value string) func(string) bool { return func(path string) bool { return s.text(path) == value } }
	isChanged := func(path string) bool { return s.config.Meaning(path) != kubeletconfig.Config{}.Meaning(path) }
	isPositive := func(path string) bool { return s.duration(path) > 0 }
	hasKeys := func(path string) bool { return len(s.config.Keys(path)) > 0 }
	// The default of earlier releases is let through, so that their files keep working.
	throttles := func(path string) bool { return s.minor >= 37 && s.isSet(path) && s.number(path) != 0.9 }

	needs("CustomCPUCFSQuotaPeriod", isChanged, "cpuCFSQuotaPeriod")
	needs("ImageMaximumGCAge", isChanged, "imageMaximumGCAge")
	needs("RotateKubeletServerCertificate", s.isOn, "serverTLSBootstrap")
	needs("GracefulNodeShutdown", isPositive, "shutdownGracePeriod", "shutdownGracePeriodCriticalPods")
	needs("GracefulNodeShutdownBasedOnPodPriority", s.isSet, "shutdownGracePeriodByPodPriority")
	needs("NodeSwap", s.isSet, "memorySwap.swapBehavior")
	needs("NodeLogQuery", s.isOn, "enableSystemLogQuery")
	needs("KubeletTracing", s.isSet, "tracing.endpoint", "tracing.samplingRatePerMillion")
	needs("KubeletCrashLoopBackOffMax", s.isSet, restartPeriod)
	needs("KubeletEnsureSecretPulledImages", s.isSet, pullPolicy, allowlist)
	needs("MemoryQoS", is("TieredReservation"), "memoryReservationPolicy")
	needs("MemoryQoS", throttles, "memoryThrottlingFactor")
	needs("DefaultPodSysctls", hasKeys, "defaultPodSysctls")
	needs("LoggingBetaOptions", is("json"), "logging.format")
	needs("LoggingAlphaOptions", isChanged, "logging.options.json.splitStream", "logging.options.text.splitStream",
		"logging.options.json.infoBufferSize", "logging.options.text.infoBufferSize")
}
