package rules

import (
	"fmt"
	"strings"

	"github.com/kubeletsvc/packer-plugin-kubelet/internal/finding"
)

// The rules in this file are about the parts that kubelet sets up after its validation, and which then refuse a value.

// mainLoop checks the two settings without which kubelet cannot keep pods.
func mainLoop(s start) []finding.Finding {
	var faults []finding.Finding
	if s.duration("syncFrequency") <= 0 {
		faults = append(faults, s.valueFault("syncFrequency", "more than 0s"))
	}
	if flag, isGiven := s.last["root-dir"]; isGiven && flag.Value == "" && !s.isComputed(flag) {
		faults = append(faults, s.flagFault(flag, "--root-dir is empty.", "Name a folder, or remove the flag."))
	}
	return faults
}

// endpoints finds addresses of the runtime that kubelet cannot dial on Linux.
func endpoints(s start) []finding.Finding {
	var faults []finding.Finding
	for _, path := range []string{"containerRuntimeEndpoint", "imageServiceEndpoint"} {
		scheme, _, hasScheme := strings.Cut(s.text(path), "://")
		if !s.windows && hasScheme && !strings.EqualFold(scheme, "unix") {
			faults = append(faults, s.valueFault(path, "a socket such as unix:///run/containerd/containerd.sock"))
		}
	}
	return faults
}

// servingPair finds a serving certificate without its key, or the reverse.
func servingPair(s start) []finding.Finding {
	const certificate, key = "tlsCertFile", "tlsPrivateKeyFile"
	if !s.isOn("enableServer") || (s.text(certificate) == "") == (s.text(key) == "") {
		return nil
	}
	return []finding.Finding{s.fieldFault([]string{certificate, key},
		fmt.Sprintf("Only one of %s and %s is set.", s.name(certificate), s.name(key)), "Set both, or neither.")}
}
