package check

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"github.com/kubeletsvc/packer-plugin-kubelet/internal/base/pos"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/finding"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/kubelet/kubeletconfig"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/start"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/target"
)

// reservations holds what is reserved against the size of a booted node.
func reservations(s *start.Start) []finding.Finding {
	// The machine that builds an image is not the size of the nodes that boot from it.
	if !s.HasNodesKernel || !s.IsFinal {
		return nil
	}
	onlineList := s.Target.KernelFile("/sys/devices/system/cpu/online")
	total := memoryOf(s.Target)
	var findings []finding.Finding
	add := func(at pos.Origin, format string, args ...any) {
		fault := finding.ReservationTooLarge.At(at, format, args...).Fixf("Reserve only what this node has.")
		findings = append(findings, fault.Stopping().Pending())
	}
	online := cpuList(onlineList)
	isOffline := func(cpu int) bool { return !slices.Contains(online, cpu) }
	chosen := s.Config.Effective.Text("reservedSystemCPUs")
	cpus, at := reserved(s, "kubeReserved.cpu", "systemReserved.cpu")
	switch {
	case len(online) == 0:
	case slices.ContainsFunc(cpuList(chosen), isOffline):
		add(s.Config.Effective["reservedSystemCPUs"].Origin,
			"reservedSystemCPUs is %s, but this node has the CPUs %s, so kubelet stops.", chosen, onlineList)
	case chosen == "" && cpus > float64(len(online)):
		add(at, "%g CPUs are reserved, but this node has %d, so kubelet stops.", cpus, len(online))
	}
	memory, at := reserved(s, "kubeReserved.memory", "systemReserved.memory", "evictionHard.memory.available")
	if total > 0 && memory > total {
		const mebibyte = 1 << 20
		add(at, "%.0fMi of memory are reserved, but this node has %.0fMi, so kubelet stops.",
			memory/mebibyte, total/mebibyte)
	}
	return findings
}

// reserved adds up the fields that are set to a quantity, and says where the largest is.
func reserved(s *start.Start, fields ...string) (sum float64, at pos.Origin) {
	var largest float64
	for _, field := range fields {
		setting, isSet := s.Config.Effective[field]
		if !isSet {
			continue
		}
		amount, _ := kubeletconfig.ParseQuantity(s.Config.Effective.Text(field))
		sum += amount
		if amount > largest {
			largest = amount
			at = setting.Origin
		}
	}
	return sum, at
}

// cpuList expands a list such as 0-3,8. It returns nil for one that is malformed, which the rules report.
func cpuList(list string) []int {
	const mostCPUs = 8192 // This is Linux's own limit.
	var cpus []int
	for span := range strings.SplitSeq(list, ",") {
		from, to, _ := strings.Cut(span, "-")
		first, firstErr := strconv.Atoi(from)
		last, lastErr := strconv.Atoi(cmp.Or(to, from))
		if firstErr != nil || lastErr != nil {
			return nil
		}
		for offset := 0; offset <= min(last-first, mostCPUs); offset++ {
			cpus = append(cpus, first+offset)
		}
	}
	return cpus
}

// memoryOf returns a booted machine's memory in bytes, or 0.
func memoryOf(t *target.Target) float64 {
	_, total, _ := strings.Cut(t.KernelFile("/proc/meminfo"), "MemTotal:")
	total, _, _ = strings.Cut(total, "kB")
	kibibytes, _ := strconv.ParseFloat(strings.TrimSpace(total), 64)
	return kibibytes * 1024
}
