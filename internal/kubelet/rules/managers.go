package rules

import (
	"cmp"
	"math"
	"slices"
	"strconv"

	"github.com/kubeletsvc/packer-plugin-kubelet/internal/kubelet/kubeletconfig"
)

// managers checks the cgroup driver and the resource managers. Windows sets those up only behind a gate.
func managers(s *start) {
	if s.windows && !s.gate("WindowsCPUAndMemoryAffinity") {
		return
	}
	if driver := s.text("cgroupDriver"); !s.windows && driver != "systemd" && driver != "cgroupfs" {
		// This is never certain, because kubelet does start with an unknown driver.
		s.add(s.fieldFault(fields{"cgroupDriver"}, "kubelet does not know the cgroup driver %q, and takes it for "+
			"cgroupfs. Pods fail if the runtime uses systemd.", driver).Possible().Fixf("Make it one of systemd, cgroupfs."))
	}
	s.oneOf("cpuManagerPolicy", "none", "static")
	if s.windows {
		s.oneOf("memoryManagerPolicy", "None", "BestEffort")
	} else {
		s.oneOf("memoryManagerPolicy", "None", "Static")
		staticMemory(s)
	}
	if keys := s.config.Keys(cpuOptionsField); len(keys) > 0 && s.text("cpuManagerPolicy") == "none" {
		s.add(s.fieldFault(fields{cpuOptionsField + "." + keys[0], "cpuManagerPolicy"},
			"The CPU manager policy none takes no options.").Fixf("Set cpuManagerPolicy to static, or remove the options."))
	} else {
		unlessNewer(cpuOptions)(s)
	}
	if s.text("cpuManagerPolicy") == "static" {
		unlessNewer(alphaCPUOptions)(s)
		staticCPUs(s)
	}
	unlessNewer(topologyOptions)(s)
}

const cpuOptionsField = "cpuManagerPolicyOptions"

func cpuOptions(s *start) {
	options := "full-pcpus-only distribute-cpus-across-numa align-by-socket"
	if s.minor >= 31 {
		options += " distribute-cpus-across-cores"
	}
	if s.minor >= 32 {
		options += " strict-cpu-reservation prefer-align-cpus-by-uncorecache"
	}
	for _, path := range s.entries(cpuOptionsField, options) {
		_, err := strconv.ParseBool(s.config.Text(path))
		s.require(err == nil, path, "true or false")
	}
}

// alphaCPUOptions finds the options that are used while the gate for those in alpha is off.
func alphaCPUOptions(s *start) {
	const gate = "CPUManagerPolicyAlphaOptions"
	alpha := []string{"align-by-socket", "distribute-cpus-across-cores"}
	if s.minor < 34 {
		alpha = append(alpha, "prefer-align-cpus-by-uncorecache")
	}
	if s.minor < 33 {
		alpha = append(alpha, "distribute-cpus-across-numa", "strict-cpu-reservation")
	}
	for _, option := range s.config.Keys(cpuOptionsField) {
		if slices.Contains(alpha, option) && !s.gate(gate) {
			s.add(s.fieldFault(fields{cpuOptionsField + "." + option, "featureGates." + gate},
				"The CPU manager's option %s needs the feature gate %s, which is off.", option, gate).
				Fixf("Turn the gate on, or remove the option."))
		}
	}
}

// staticCPUs finds options that the static policy refuses together, and makes sure that it has a reservation.
func staticCPUs(s *start) {
	const path = cpuOptionsField + "."
	isOn := func(option string) bool {
		on, _ := strconv.ParseBool(s.config.Text(path + option))
		return on
	}
	for _, pair := range [][2]string{
		{"full-pcpus-only", "distribute-cpus-across-cores"},
		{"distribute-cpus-across-numa", "distribute-cpus-across-cores"},
		{"prefer-align-cpus-by-uncorecache", "distribute-cpus-across-cores"},
		{"prefer-align-cpus-by-uncorecache", "distribute-cpus-across-numa"},
	} {
		if isOn(pair[0]) && isOn(pair[1]) {
			s.add(s.fieldFault(fields{path + pair[0], path + pair[1]},
				"The CPU manager's options %s and %s cannot be used together.", pair[0], pair[1]).Fixf("Remove one of them."))
		}
	}
	if isOn("align-by-socket") && s.text("topologyManagerPolicy") == "single-numa-node" {
		s.add(s.fieldFault(fields{path + "align-by-socket", "topologyManagerPolicy"},
			"The CPU manager's option align-by-socket cannot be used with the topology policy single-numa-node.").
			Fixf("Remove the option, or choose another policy."))
	}
	cpus, _ := kubeletconfig.ParseCPUs(s.text("reservedSystemCPUs"))
	if len(cpus) == 0 && s.config.Amount("kubeReserved.cpu")+s.config.Amount("systemReserved.cpu") == 0 {
		s.add(s.fieldFault(fields{"cpuManagerPolicy", "reservedSystemCPUs"},
			"The static CPU manager policy needs some CPU to be reserved.").
			Fixf("Set reservedSystemCPUs, or cpu in kubeReserved or systemReserved."))
	}
}

func topologyOptions(s *start) {
	options := "prefer-closest-numa-nodes"
	if s.minor >= 31 {
		options += " max-allowable-numa-nodes"
	}
	// Without a policy, kubelet does not read them.
	if s.text("topologyManagerPolicy") != "none" {
		s.entries("topologyManagerPolicyOptions", options)
	}
}

// staticMemory checks that the Static policy's reservations add up to the memory that is kept from pods.
func staticMemory(s *start) {
	if s.text("memoryManagerPolicy") != "Static" {
		return
	}
	if len(s.config.Items("reservedMemory")) == 0 {
		s.add(s.fieldFault(fields{"memoryManagerPolicy", "reservedMemory"},
			"The Static memory manager policy needs some memory to be reserved.").Fixf("Set reservedMemory."))
		return
	}
	var reserved, kept float64
	for _, reservation := range kubeletconfig.Reservations(s.config["reservedMemory"].Value) {
		if reservation.Resource == "memory" {
			reserved += reservation.Amount
		}
	}
	parts := fields{"kubeReserved.memory", "systemReserved.memory"}
	if ignores, _ := strconv.ParseBool(s.last["experimental-allocatable-ignore-eviction"].Value); !ignores {
		parts = append(parts, "evictionHard.memory.available")
	}
	for _, path := range parts {
		amount, isAmount := kubeletconfig.ParseQuantity(cmp.Or(s.config.Text(path), "0"))
		if !isAmount {
			return // A percentage depends on the machine.
		}
		kept += amount
	}
	const mebibyte = 1 << 20
	if math.Abs(reserved-kept) >= 1 {
		s.add(s.fieldFault(append(fields{"reservedMemory", "memoryManagerPolicy"}, parts...),
			"reservedMemory adds up to %gMi, but kubelet keeps %gMi from pods.", reserved/mebibyte, kept/mebibyte).
			Fixf("Make it the sum of the memory in kubeReserved, systemReserved and evictionHard."))
	}
}
