package image

import (
	"fmt"
	"slices"

	"github.com/kubeletsvc/packer-plugin-kubelet/internal/target"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/target/mounts"
)

// rivalSystems asks whether root is the system that boots. It may be a rescue system, or the spare one of a pair,
// beside a system that we cannot read. The sign of that is a volume, no smaller than root, for which root has no use.
func rivalSystems(root *volume, fstab []mounts.Entry, volumes []*volume) []target.BlindSpot {
	var blindSpots []target.BlindSpot
	for _, rival := range volumes {
		isUsed := slices.ContainsFunc(fstab, func(entry mounts.Entry) bool { return mayBeOn(entry, rival, volumes) })
		if isUsed || !rival.mayHideSystem() || rival.partition.Size() < root.partition.Size() {
			continue
		}
		blindSpots = append(blindSpots, target.BlindSpot{
			File: "/",
			Reason: fmt.Sprintf("The system that boots may not be the one in %s: its fstab has no use for %s, "+
				"which has %s and cannot be read.", root.partition, rival.partition, rival.format),
			Fix:        "Mount the system that boots and set root to that folder, or verify the booted guest.",
			Unreadable: true,
		})
	}
	return blindSpots
}

// mayBeOn reports whether the entry names the volume, or names a device that may be inside it, as with LVM.
func mayBeOn(e mounts.Entry, v *volume, volumes []*volume) bool {
	if e.IsBind || e.FileSystem == "vfat" {
		return false
	}
	isKnownDevice := slices.ContainsFunc(volumes, func(other *volume) bool { return other.isNamed(e.Device) })
	hidesItsNames := v.UUID == ""
	return v.isNamed(e.Device) || hidesItsNames && !isKnownDevice
}
