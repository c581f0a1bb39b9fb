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
	for _, program := range s.Machine.Mounted {
		if !t.FollowsMounts && isEmpty(t, program.Mount.Point) {
			blindSpots = append(blindSpots, notMounted(program.Mount))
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

// MountedProgram is a program of the service, and the mount that it is on after a boot.
type MountedProgram struct {
	Path  string
	Mount mounts.Entry
}

func (s *Start) mountedPrograms(t *target.Target) []MountedProgram {
	entries, _ := mounts.Read(t.Files)
	var programs []MountedProgram
	for _, program := range s.Service.Today.Chain {
		if mount, isFound := mounts.Holding(t.Files, entries, program); isFound {
			programs = append(programs, MountedProgram{program, mount})
		}
	}
	return programs
}
