package start

import (
	"strconv"
	"strings"

	"github.com/kubeletsvc/packer-plugin-kubelet/internal/target"
)

// Capacity is the size of a booted node. A field is empty if it is not known, as in an image.
type Capacity struct {
	// CPUs lists those that are online, as in 0-3,8.
	CPUs string
	// Memory is in bytes.
	Memory float64
}

func readCapacity(t *target.Target) Capacity {
	capacity := Capacity{CPUs: readKernelFile(t, "/sys/devices/system/cpu/online")}
	_, total, _ := strings.Cut(readKernelFile(t, "/proc/meminfo"), "MemTotal:")
	total, _, _ = strings.Cut(total, "kB")
	kibibytes, _ := strconv.ParseFloat(strings.TrimSpace(total), 64)
	capacity.Memory = kibibytes * 1024
	return capacity
}
