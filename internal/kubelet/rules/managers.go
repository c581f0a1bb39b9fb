package rules

import (
	"fmt"
	"math"
	"slices"
	"strconv"

	"github.com/kubeletsvc/packer-plugin-kubelet/internal/finding"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/kubelet/kubeletconfig"
)

// managers checks the cgroup driver and the resource managers, which kubelet sets up only on Linux.
func managers(s start) []finding.Finding {
	if s.windows {
		return nil
	}
	faults := slices.Concat(
		cgroupDriver(s),
		s.oneOf("cpuManagerPolicy", "none", "static"),
		s.oneOf("memoryManagerPolicy", "None", "Static"),
		cpuOptions(s),
		alphaCPUOptions(s),
		conflictingCPUOptions(s),
		topologyOptions(s),
		staticMemory(s),
	)
	cpus, _ := countCPUs(s.text("reservedSystemCPUs"))
	forKube, _ := kubeletconfig.ParseQuantity(s.config.Text("kubeReserved.cpu"))
	forSystem, _ := kubeletconfig.ParseQuantity(s.config.Text("systemReserved.cpu"))
	if s.text("cpuManagerPolicy") == "static" && cpus == 0 && forKube+forSystem == 0 {
		faults = append(faults, s.fieldFault([]string{"cpuManagerPolicy", "reservedSystemCPUs"},
			"The static CPU manager policy needs some CPU to be reserved.",
			"Set reservedSystemCPUs, or cpu in kubeReserved or systemReserved."))
	}
	return faults
}

// cgroupDriver is never certain, because kubelet does start with an unknown driver.
func cgroupDriver(s start) []finding.Finding {
	faults := s.oneOf("cgroupDriver", "systemd", "cgroupfs")
	for i := range faults {
		faults[i].Message = finding.Textf("kubelet does not know the cgroup driver %q, and takes it for cgroupfs. "+
			"Pods fail if the runtime uses systemd.", s.text("cgroupDriver"))
		faults[i] = faults[i].Possible()
	}
	return faults
}

func cpuOptions(s start) []finding.Finding {
	const path = "cpuManagerPolicyOptions"
	keys := s.config.Keys(path)
	if len(keys) > 0 && s.text("cpuManagerPolicy") == "none" {
		return []finding.Finding{s.fieldFault([]string{path + "." + keys[0], "cpuManagerPolicy"},
			"The CPU manager policy none takes no options.", "Set cpuManagerPolicy to static, or remove the options.")}
	}
	options := "full-pcpus-only distribute-cpus-across-numa align-by-socket"
	if s.minor >= 31 {
		options += " distribute-cpus-across-cores"
	}
	if s.minor >= 32 {
		options += " strict-cpu-reservation prefer-align-cpus-by-uncorecache"
	}
	return s.unlessNewer(s.entries(path, options, func(_, value string) string {
		_, err := strconv.ParseBool(value)
		return unless(err == nil, "true or false")
	}))
}

// alphaCPUOptions finds the options that are used while the gate for those in alpha is off.
func alphaCPUOptions(s start) []finding.Finding {
	const gate = "CPUManagerPolicyAlphaOptions"
	if s.text("cpuManagerPolicy") != "static" || s.gate(gate) {
		return nil
	}
	alpha := []string{"align-by-socket", "distribute-cpus-across-cores"}
	if s.minor < 34 {
		alpha = append(alpha, "prefer-align-cpus-by-uncorecache")
	}
	if s.minor < 33 {
		alpha = append(alpha, "distribute-cpus-across-numa", "strict-cpu-reservation")
	}
	var faults []finding.Finding
	for _, option := range s.config.Keys("cpuManagerPolicyOptions") {
		if slices.Contains(alpha, option) {
			faults = append(faults, s.fieldFault([]string{"cpuManagerPolicyOptions." + option, "featureGates." + gate},
				fmt.Sprintf("The CPU manager's option %s needs the feature gate %s, which is off.", option, gate),
				"Turn the gate on, or remove the option."))
		}
	}
	return s.unlessNewer(faults)
}

// conflictingCPUOptions finds options that the static policy refuses together.
func conflictingCPUOptions(s start) []finding.Finding {
	if s.text("cpuManagerPolicy") != "static" {
		return nil
	}
	const path = "cpuManagerPolicyOptions."
	isOn := func(option string) bool {
		on, _ := strconv.ParseBool(s.config.Text(path + option))
		return on
	}
	var faults []finding.Finding
	for _, pair := range [][2]string{
		{"full-pcpus-only", "distribute-cpus-across-cores"},
		{"distribute-cpus-across-numa", "distribute-cpus-across-cores"},
		{"prefer-align-cpus-by-uncorecache", "distribute-cpus-across-cores"},
		{"prefer-align-cpus-by-uncorecache", "distribute-cpus-across-numa"},
	} {
		if isOn(pair[0]) && isOn(pair[1]) {
			faults = append(faults, s.fieldFault([]string{path + pair[0], path + pair[1]},
				fmt.Sprintf("The CPU manager's options %s and %s cannot be used together.", pair[0], pair[1]),
				"Remove one of them."))
		}
	}
	if isOn("align-by-socket") && s.text("topologyManagerPolicy") == "single-numa-node" {
		faults = append(faults, s.fieldFault([]string{path + "align-by-socket", "topologyManagerPolicy"},
			"The CPU manager's option align-by-socket cannot be used with the topology policy single-numa-node.",
			"Remove the option, or choose another policy."))
	}
	return faults
}

func topologyOptions(s start) []finding.Finding {
	if s.text("topologyManagerPolicy") == "none" {
		return nil // kubelet then does not read them.
	}
	options := "prefer-closest-numa-nodes"
	if s.minor >= 31 {
		options += " max-allowable-numa-nodes"
	}
	anyValue := func(_, _ string) string { return "" }
	return s.unlessNewer(s.entries("topologyManagerPolicyOptions", options, anyValue))
}

// staticMemory checks that the Static policy's reservations add up to the memory that is kept from pods.
func staticMemory(s start) []finding.Finding {
	if s.text("memoryManagerPolicy") != "Static" {
		return nil
	}
	reservations := s.config.Items("reservedMemory")
	if len(reservations) == 0 {
		return []finding.Finding{s.fieldFault([]string{"memoryManagerPolicy", "reservedMemory"},
			"The Static memory manager policy needs some memory to be reserved.", "Set reservedMemory.")}
	}
	var reserved, kept float64
	for _, item := range reservations {
		reservation, _ := item.(map[string]any)
		amount, _ := kubeletconfig.ParseQuantity(member(reservation["limits"], "memory"))
		reserved += amount
	}
	parts := []string{"kubeReserved.memory", "systemReserved.memory"}
	if ignores, _ := strconv.ParseBool(s.last["experimental-allocatable-ignore-eviction"].Value); !ignores {
		parts = append(parts, "evictionHard.memory.available")
	}
	for _, path := range parts {
		if _, isSet := s.config[path]; !isSet {
			continue
		}
		amount, isAmount := kubeletconfig.ParseQuantity(s.config.Text(path))
		if !isAmount {
			return nil // A percentage depends on the machine.
		}
		kept += amount
	}
	if math.Abs(reserved-kept) < 1 {
		return nil
	}
	const mebibyte = 1 << 20
	return []finding.Finding{s.fieldFault(slices.Concat([]string{"reservedMemory", "memoryManagerPolicy"}, parts),
		fmt.Sprintf("reservedMemory adds up to %gMi, but kubelet keeps %gMi from pods.", reserved/mebibyte, kept/mebibyte),
		"Make it the sum of the memory in kubeReserved, systemReserved and evictionHard.")}
}

// unlessNewer marks faults as only possible for a release that may know more names than our lists do.
func (s start) unlessNewer(faults []finding.Finding) []finding.Finding {
	for i := range faults {
		faults[i] = faults[i].CertainIf(!s.mayBeNewer())
	}
	return faults
}
