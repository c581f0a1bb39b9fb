package rules

import (
	"fmt"
	"maps"
	"net/netip"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/api/validate/content"

	"github.com/kubeletsvc/packer-plugin-kubelet/internal/finding"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/kubelet/kubeletconfig"
)

const nameAdvice = "Use at most 63 letters, digits, -, _ and dots, with a letter or digit at each end. " +
	"A key may have a domain and a slash in front."

func isLabelValue(value string) bool { return len(content.IsLabelValue(value)) == 0 }

func isLabelKey(key string) bool { return len(content.IsLabelKey(key)) == 0 }

// isReservedLabel reports whether a label is one of Kubernetes' own that a kubelet may not give its Node.
func isReservedLabel(key string) bool {
	domain, _, hasDomain := strings.Cut(key, "/")
	isUnder := func(parent string) bool { return hasDomain && strings.HasSuffix("."+domain, "."+parent) }
	allowed := strings.Fields(`kubernetes.io/hostname kubernetes.io/arch kubernetes.io/os topology.kubernetes.io/zone
		topology.kubernetes.io/region beta.kubernetes.io/arch beta.kubernetes.io/os beta.kubernetes.io/instance-type
		failure-domain.beta.kubernetes.io/zone failure-domain.beta.kubernetes.io/region`)
	if isUnder("kubelet.kubernetes.io") || isUnder("node.kubernetes.io") || slices.Contains(allowed, key) {
		return false
	}
	return isUnder("kubernetes.io") || isUnder("k8s.io")
}

func labels(s start) []finding.Finding {
	values := map[string]string{}
	setBy := map[string]int{}
	ofFlag := map[string]string{}
	for i, flag := range s.parsed {
		if flag.Name != "node-labels" || s.isComputed(flag) {
			continue
		}
		clear(ofFlag)
		flag.AddTo(ofFlag)
		for key, value := range ofFlag {
			values[key] = value
			setBy[key] = i
		}
	}
	var faults []finding.Finding
	for _, key := range slices.Sorted(maps.Keys(values)) {
		if isReservedLabel(key) {
			faults = append(faults, s.flagFault(s.parsed[setBy[key]],
				fmt.Sprintf("kubelet refuses to give its own Node the label %s.", key),
				"Use a key under node.kubernetes.io or your own domain, or label the Node through the API.").
				About(finding.Value(key)))
		} else if !isLabelKey(key) || !isLabelValue(values[key]) {
			faults = append(faults, s.flagFault(s.parsed[setBy[key]],
				fmt.Sprintf("%q is not a valid label.", key+"="+values[key]), nameAdvice).About(finding.Value(key)))
		}
	}
	return faults
}

func taints(s start) []finding.Finding {
	var faults []finding.Finding
	for _, taint := range s.config.Items("registerWithTaints") {
		key := member(taint, "key")
		effect := member(taint, "effect")
		fix := ""
		switch {
		case !isLabelKey(key) || !isLabelValue(member(taint, "value")):
			fix = nameAdvice
		case !slices.Contains([]string{"", "NoSchedule", "PreferNoSchedule", "NoExecute"}, effect):
			fix = "Make its effect NoSchedule, PreferNoSchedule or NoExecute."
		case member(taint, "timeAdded") != "":
			fix = "Remove its timeAdded."
		default:
			continue
		}
		written := key + "=" + member(taint, "value") + ":" + effect
		fault := s.fieldFault([]string{"registerWithTaints"}, fmt.Sprintf("%q is not a valid taint.", written), fix)
		faults = append(faults, fault)
	}
	return faults
}

func cloudProvider(s start) []finding.Finding {
	flag := s.last["cloud-provider"]
	if flag.Value == "" || flag.Value == "external" {
		return nil
	}
	stillBuiltIn := map[int][]string{29: {"azure", "gce", "vsphere"}, 30: {"gce"}}[s.minor]
	isBuiltIn := slices.Contains(stillBuiltIn, flag.Value)
	if isBuiltIn && !s.gate("DisableCloudProviders") {
		return nil
	}
	fault := s.flagFault(flag,
		fmt.Sprintf("kubelet 1.%d refuses --cloud-provider=%s.", s.minor, flag.Value),
		"Write --cloud-provider=external, and run the provider's cloud controller manager.")
	// The cluster's configuration could still turn the gate off.
	return []finding.Finding{fault.CertainIf(!isBuiltIn || s.staged == "")}
}

func nodeIP(s start) []finding.Finding {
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
	if len(addresses) < 2 || isDualStack {
		return nil
	}
	return []finding.Finding{s.flagFault(flag, fmt.Sprintf("kubelet refuses --node-ip=%s.", flag.Value),
		"Give one address, or one IPv4 and one IPv6 address of the node.")}
}

// access checks the lock file, and how kubelet authorises requests.
func access(s start) []finding.Finding {
	faults := s.oneOf("authorization.mode", "Webhook", "AlwaysAllow")
	if flag := s.last["exit-on-lock-contention"]; flag.Value == "true" && s.last["lock-file"].Value == "" {
		faults = append(faults, s.flagFault(flag, "--exit-on-lock-contention needs --lock-file.",
			"Add --lock-file, or remove the flag."))
	}
	return faults
}
