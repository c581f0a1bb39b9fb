package rules

import (
	"maps"
	"net/netip"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/api/validate/content"

	"github.com/kubeletsvc/packer-plugin-kubelet/internal/finding"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/kubelet/flags"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/kubelet/kubeletconfig"
)

const nameAdvice = "Use at most 63 letters, digits, -, _ and dots, with a letter or digit at each end. " +
	"A key may have a domain and a slash in front."

func isLabel(key, value string) bool {
	return len(content.IsLabelKey(key))+len(content.IsLabelValue(value)) == 0
}

// isReservedLabel reports whether a label is one of Kubernetes' own that a kubelet may not give its Node.
func isReservedLabel(key string) bool {
	const allowed = `kubernetes.io/hostname kubernetes.io/arch kubernetes.io/os topology.kubernetes.io/zone
		topology.kubernetes.io/region beta.kubernetes.io/arch beta.kubernetes.io/os beta.kubernetes.io/instance-type
		failure-domain.beta.kubernetes.io/zone failure-domain.beta.kubernetes.io/region`
	domain, _, hasDomain := strings.Cut(key, "/")
	isUnder := func(parent string) bool { return hasDomain && strings.HasSuffix("."+domain, "."+parent) }
	isOpen := isUnder("kubelet.kubernetes.io") || isUnder("node.kubernetes.io")
	return (isUnder("kubernetes.io") || isUnder("k8s.io")) && !isOpen && !slices.Contains(strings.Fields(allowed), key)
}

func labels(s *start) {
	values := map[string]string{}
	setBy := map[string]*flags.Flag{}
	for i, flag := range s.node.Flags {
		if flag.Name == "node-labels" && !flag.Computed {
			for key, value := range flag.Parts() {
				values[key] = value
				setBy[key] = &s.node.Flags[i]
			}
		}
	}
	for _, key := range slices.Sorted(maps.Keys(values)) {
		if isReservedLabel(key) {
			s.add(flagFault(*setBy[key], "kubelet refuses to give its own Node the label %s.", key).About(finding.Value(key)).
				Fixf("Use a key under node.kubernetes.io or your own domain, or label the Node through the API."))
		} else if !isLabel(key, values[key]) {
			s.add(flagFault(*setBy[key], "%q is not a valid label.", key+"="+values[key]).About(finding.Value(key)).
				Fixf(nameAdvice))
		}
	}
}

func taints(s *start) {
	for _, taint := range s.config.Items("registerWithTaints") {
		key, value, effect := member(taint, "key"), member(taint, "value"), member(taint, "effect")
		fault := s.fieldFault(fields{"registerWithTaints"}, "%q is not a valid taint.", key+"="+value+":"+effect)
		switch {
		case !isLabel(key, value):
			s.add(fault.Fixf(nameAdvice))
		case !slices.Contains([]string{"", "NoSchedule", "PreferNoSchedule", "NoExecute"}, effect):
			s.add(fault.Fixf("Make its effect NoSchedule, PreferNoSchedule or NoExecute."))
		case member(taint, "timeAdded") != "":
			s.add(fault.Fixf("Remove its timeAdded."))
		}
	}
}

func cloudProvider(s *start) {
	flag := s.last["cloud-provider"]
	stillBuiltIn := map[int][]string{29: {"azure", "gce", "vsphere"}, 30: {"gce"}}[s.minor]
	isBuiltIn := slices.Contains(stillBuiltIn, flag.Value)
	if flag.Value == "" || flag.Value == "external" || isBuiltIn && !s.gate("DisableCloudProviders") {
		return
	}
	// The cluster's configuration could still turn the gate off.
	s.add(flagFault(flag, "kubelet 1.%d refuses --cloud-provider=%s.", s.minor, flag.Value).
		CertainIf(!isBuiltIn || s.staged == "").
		Fixf("Write --cloud-provider=external, and run the provider's cloud controller manager."))
}

func nodeIP(s *start) {
	flag := s.last["node-ip"]
	var addresses []netip.Addr
	for written := range strings.SplitSeq(flag.Value, ",") {
		// kubelet skips what is not an address.
		if address := kubeletconfig.ParseIP(written); address.IsValid() {
			addresses = append(addresses, address)
		}
	}
	isDualStack := len(addresses) == 2 && addresses[0].Is4() != addresses[1].Is4() &&
		!slices.ContainsFunc(addresses, netip.Addr.IsUnspecified)
	if len(addresses) > 1 && !isDualStack {
		s.add(flagFault(flag, "kubelet refuses --node-ip=%s.", flag.Value).
			Fixf("Give one address, or one IPv4 and one IPv6 address of the node."))
	}
}

// access checks the lock file, and how kubelet authorises requests.
func access(s *start) {
	s.oneOf("authorization.mode", "Webhook", "AlwaysAllow")
	switch flag := s.last["exit-on-lock-contention"]; {
	case flag.Value != "true":
	case s.windows:
		s.add(flagFault(flag, "A Windows kubelet cannot watch its lock file, so it refuses --exit-on-lock-contention.").
			Fixf("Remove it."))
	case s.last["lock-file"].Value == "":
		s.add(flagFault(flag, "--exit-on-lock-contention needs --lock-file.").Fixf("Add --lock-file, or remove the flag."))
	}
}

// components checks the parts that kubelet sets up after its validation: its main loop, the connections to the
// runtime, and its own server.
func components(s *start) {
	s.require(s.duration("syncFrequency") > 0, "syncFrequency", "more than 0s")
	if flag, isGiven := s.last["root-dir"]; isGiven && flag.Value == "" {
		s.add(flagFault(flag, "--root-dir is empty.").Fixf("Name a folder, or remove the flag."))
	}
	for _, path := range endpoints {
		scheme, _, hasScheme := strings.Cut(s.text(path), "://")
		s.require(s.windows || !hasScheme || strings.EqualFold(scheme, "unix"),
			path, "a socket such as unix:///run/containerd/containerd.sock")
	}
	const certificate, key = "tlsCertFile", "tlsPrivateKeyFile"
	if s.isOn("enableServer") && s.isSet(certificate) != s.isSet(key) {
		s.add(s.fieldFault(fields{certificate, key}, "Only one of %s and %s is set.", s.name(certificate), s.name(key)).
			Fixf("Set both, or neither."))
	}
}

var endpoints = fields{"containerRuntimeEndpoint", "imageServiceEndpoint"}
