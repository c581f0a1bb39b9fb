package rules

import (
	"fmt"
	"regexp"
	"slices"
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

// unsafeSysctls finds kernel settings that pods cannot be allowed, because they would apply to the whole machine.
func unsafeSysctls(s start) []finding.Finding {
	const path = "allowedUnsafeSysctls"
	patterns := s.words(path)
	if s.windows || len(patterns) == 0 {
		return nil
	}
	ofOnePod := regexp.MustCompile(`^(net[./]|fs[./]mqueue[./]|kernel[./](shm|msg|sem))[a-z0-9_./-]*\*?$`)
	var faults []finding.Finding
	for _, pattern := range slices.DeleteFunc(patterns, ofOnePod.MatchString) {
		faults = append(faults, s.fieldFault([]string{path},
			fmt.Sprintf("kubelet refuses %q in %s, as it knows no such setting of one pod.", pattern, s.name(path)),
			"Keep to net.*, fs.mqueue.*, kernel.shm*, kernel.msg* and kernel.sem, and set others in /etc/sysctl.d."))
	}
	return s.unlessNewer(faults)
}
