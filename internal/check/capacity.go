package check

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"github.com/kubeletsvc/packer-plugin-kubelet/internal/base/pos"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/finding"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/kubelet/kubeletconfig"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/target"
)

// reservations holds what is reserved against the size of a booted node.
func reservations(p *pass) {
	// The machine that builds an image is not the size of the nodes that boot from it.
	if !p.HasNodesKernel || !p.IsFinal {
		return
	}
	tooLarge := func(at pos.Origin, format string, args ...any) {
		p.stops(finding.ReservationTooLarge.At(at, format, args...).Fixf("Reserve only what this node has."))
	}
	onlineList := p.Target.KernelFile("/sys/devices/system/cpu/online")
	online, _ := kubeletconfig.ParseCPUs(onlineList)
	chosenList := p.config.Text("reservedSystemCPUs")
	chosen, _ := kubeletconfig.ParseCPUs(chosenList) // The rules report a list that is malformed.
	cpus, at := p.reserved("kubeReserved.cpu", "systemReserved.cpu")
	switch {
	case len(online) == 0:
	case slices.ContainsFunc(chosen, func(cpu int) bool { return !slices.Contains(online, cpu) }):
		tooLarge(p.config["reservedSystemCPUs"].Origin,
			"reservedSystemCPUs is %s, but this node has the CPUs %s, so kubelet stops.", chosenList, onlineList)
	case chosenList == "" && cpus > float64(len(online)):
		tooLarge(at, "%g CPUs are reserved, but this node has %d, so kubelet stops.", cpus, len(online))
	}
	const mebibyte = 1 << 20
	memory, at := p.reserved("kubeReserved.memory", "systemReserved.memory", "evictionHard.memory.available")
	if total := memoryOf(p.Target); total > 0 && memory > total {
		tooLarge(at, "%.0fMi of memory are reserved, but this node has %.0fMi, so kubelet stops.",
			memory/mebibyte, total/mebibyte)
	}
}

// reserved adds up the fields that are set to a quantity, and says where the largest is.
func (p *pass) reserved(fields ...string) (sum float64, at pos.Origin) {
	for _, field := range fields {
		sum += p.config.Amount(field)
	}
	largest := slices.MaxFunc(fields, func(a, b string) int { return cmp.Compare(p.config.Amount(a), p.config.Amount(b)) })
	return sum, p.config[largest].Origin
}

// memoryOf returns a booted machine's memory in bytes, or 0.
func memoryOf(t *target.Target) float64 {
	_, total, _ := strings.Cut(t.KernelFile("/proc/meminfo"), "MemTotal:")
	total, _, _ = strings.Cut(total, "kB")
	kibibytes, _ := strconv.ParseFloat(strings.TrimSpace(total), 64)
	return kibibytes * 1024
}
