package rules

import (
	"fmt"
	"strings"

	"github.com/kubeletsvc/packer-plugin-kubelet/internal/base/text"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/finding"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/kubelet/kubeletconfig"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/kubelet/tables"
)

// gates checks the feature gates. From 1.32 kubelet applies them after each layer, so a later one cannot correct them.
func gates(s start) []finding.Finding {
	layers := []kubeletconfig.Config{s.config}
	if s.minor >= 32 {
		layers = append(layers, s.node.Files, s.node.Base)
	}
	var faults []finding.Finding
	reported := map[string]bool{}
	for _, layer := range layers {
		inLayer := s
		inLayer.config = layer
		for _, name := range layer.Keys("featureGates") {
			if fault, found := inLayer.checkGate(name); found && !reported[name] {
				reported[name] = true
				faults = append(faults, fault)
			}
		}
	}
	return append(faults, gateNeeds(s)...)
}

func (s start) checkGate(name string) (fault finding.Finding, found bool) {
	gate, exists := tables.FeatureGates().Find(name, s.minor)
	fault = s.fieldFault([]string{"featureGates." + name}, "", "Remove it.")
	fault.Rule = finding.GateRejected
	if exists {
		fault.Message = finding.Textf("kubelet 1.%d has the feature gate %s locked to %t.", s.minor, name, gate.Default)
		fault = fault.About(finding.Value(name), thisKubelet)
		return fault, gate.Locked && s.config.Gate(name, s.minor) != gate.Default
	}
	fault = s.explainUnknown(fault, tables.FeatureGates(), name, "feature gate "+name)
	if meant := text.Closest(name, tables.FeatureGates().Names(s.minor)); meant != "" {
		fault = fault.Fixf("Write %s, if that is what you meant.", meant)
	}
	return fault, true
}

func gateNeeds(s start) []finding.Finding {
	if len(s.config.Keys("featureGates")) == 0 {
		return nil // A release's defaults agree with each other.
	}
	var faults []finding.Finding
	for _, gate := range tables.FeatureGates().In(s.minor) {
		for needed := range strings.FieldsSeq(gate.Needs) {
			if !s.gate(gate.Name) || s.gate(needed) {
				continue
			}
			fault := s.fieldFault([]string{"featureGates." + needed, "featureGates." + gate.Name},
				fmt.Sprintf("The feature gate %s is on, and needs %s, which is off.", gate.Name, needed),
				fmt.Sprintf("Turn %s on, or %s off.", needed, gate.Name))
			fault.Rule = finding.GateRejected
			faults = append(faults, fault)
		}
	}
	return faults
}

// gatedFields finds the fields that are used while their gate is off.
func gatedFields(s start) []finding.Finding {
	const restartPeriod = "crashLoopBackOff.maxContainerRestartPeriod"
	const pullPolicy = "imagePullCredentialsVerificationPolicy"
	isSet := func(path string) bool { return s.text(path) != "" }
	hasBuffer := func(path string) bool { return s.has(path) && s.config.Meaning(path) != "" }
	// The default of earlier releases is let through, so that their files keep working.
	throttles := s.minor >= 37 && isSet("memoryThrottlingFactor") && s.number("memoryThrottlingFactor") != 0.9
	var faults []finding.Finding
	for _, rule := range []struct {
		path, gate string
		isUsed     bool
	}{
		{"cpuCFSQuotaPeriod", "CustomCPUCFSQuotaPeriod", s.config.Meaning("cpuCFSQuotaPeriod") != "100ms"},
		{"imageMaximumGCAge", "ImageMaximumGCAge", s.duration("imageMaximumGCAge") != 0},
		{"serverTLSBootstrap", "RotateKubeletServerCertificate", s.isOn("serverTLSBootstrap")},
		{"shutdownGracePeriod", "GracefulNodeShutdown", s.duration("shutdownGracePeriod") > 0},
		{"shutdownGracePeriodCriticalPods", "GracefulNodeShutdown", s.duration("shutdownGracePeriodCriticalPods") > 0},
		{"shutdownGracePeriodByPodPriority", "GracefulNodeShutdownBasedOnPodPriority",
			isSet("shutdownGracePeriodByPodPriority")},
		{"memorySwap.swapBehavior", "NodeSwap", isSet("memorySwap.swapBehavior")},
		{"enableSystemLogQuery", "NodeLogQuery", s.isOn("enableSystemLogQuery")},
		{"tracing.endpoint", "KubeletTracing", isSet("tracing.endpoint")},
		{"tracing.samplingRatePerMillion", "KubeletTracing", isSet("tracing.samplingRatePerMillion")},
		{restartPeriod, "KubeletCrashLoopBackOffMax", isSet(restartPeriod)},
		{pullPolicy, "KubeletEnsureSecretPulledImages", isSet(pullPolicy)},
		{"preloadedImagesVerificationAllowlist", "KubeletEnsureSecretPulledImages",
			isSet("preloadedImagesVerificationAllowlist")},
		{"memoryReservationPolicy", "MemoryQoS", s.text("memoryReservationPolicy") == "TieredReservation"},
		{"memoryThrottlingFactor", "MemoryQoS", throttles},
		{"defaultPodSysctls", "DefaultPodSysctls",
			s.has("defaultPodSysctls") && len(s.config.Keys("defaultPodSysctls")) > 0},
		{"logging.format", "LoggingBetaOptions", s.text("logging.format") == "json"},
		{"logging.options.json.splitStream", "LoggingAlphaOptions", s.isOn("logging.options.json.splitStream")},
		{"logging.options.text.splitStream", "LoggingAlphaOptions", s.isOn("logging.options.text.splitStream")},
		{"logging.options.json.infoBufferSize", "LoggingAlphaOptions",
			hasBuffer("logging.options.json.infoBufferSize")},
		{"logging.options.text.infoBufferSize", "LoggingAlphaOptions",
			hasBuffer("logging.options.text.infoBufferSize")},
	} {
		if rule.isUsed && !s.gate(rule.gate) {
			faults = append(faults, s.fieldFault([]string{rule.path, "featureGates." + rule.gate},
				fmt.Sprintf("%s needs the feature gate %s, which is off.", s.name(rule.path), rule.gate),
				"Turn the gate on, or remove the field."))
		}
	}
	return faults
}
