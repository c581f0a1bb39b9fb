package start

import (
	"slices"

	"github.com/kubeletsvc/packer-plugin-kubelet/internal/target"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/target/mounts"
)

// NoteUnseen records in a Linux image's target what its boot adds, and the image does not show.
func NoteUnseen(t *target.Target) {
	if !t.FollowsMounts {
		noteEmptyMountPoints(t)
	}
	for _, extension := range extensions(t, slices.Concat(systemExtensions, configurationExtensions)) {
		if !mayChangeKubelet(t, extension) {
			t.Unchecked = append(t.Unchecked, "what the system extension "+extension+" adds at boot")
			continue
		}
		t.BlindSpots = append(t.BlindSpots, target.BlindSpot{
			File:       extension,
			Reason:     "This system extension may add or change the kubelet service at boot.",
			Fix:        "Verify the booted guest, where systemd has merged it.",
			Unreadable: true,
		})
	}
}

// noteEmptyMountPoints finds a folder or a tar file that was made from the root partition alone.
func noteEmptyMountPoints(t *target.Target) {
	entries, _ := mounts.Read(t.Files) // An fstab that we may not read shows no mounts.
	for _, entry := range entries {
		if entry.HoldsSystem() && isEmpty(t, entry.Point) {
			t.BlindSpots = append(t.BlindSpots, notMounted(entry))
		}
	}
}

// UnmountedPrograms finds, in a folder or a tar file, the service's programs that a boot may supply with a mount.
func (s *Start) UnmountedPrograms(t *target.Target) []target.BlindSpot {
	var blindSpots []target.BlindSpot
	entries, _ := mounts.Read(t.Files)
	for _, program := range s.Service.Today.Chain {
		mount, isMounted := mounts.Holding(t.Files, entries, program)
		if isMounted && !t.FollowsMounts && isEmpty(t, mount.Point) {
			blindSpots = append(blindSpots, notMounted(mount))
		}
	}
	return slices.Compact(blindSpots)
}

func isEmpty(t *target.Target, folder string) bool {
	content, err := t.Files.ReadDir(folder)
	return err == nil && len(content) == 0
}

func notMounted(entry mounts.Entry) target.BlindSpot {
	return target.BlindSpot{
		File:       entry.Point,
		Reason:     "The checks need this folder. It is empty here, and " + entry.File + " mounts it at boot.",
		Fix:        "Mount " + entry.Device + " there first, or verify the whole disk or the booted guest.",
		Unreadable: true,
	}
}
