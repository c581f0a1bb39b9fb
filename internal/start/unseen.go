package start

import (
	"path"
	"slices"
	"strings"

	"github.com/kubeletsvc/packer-plugin-kubelet/internal/base/lazy"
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

// systemd-sysext lays the first kind over /usr and /opt, and systemd-confext the second over /etc.
var (
	systemExtensions        = []string{"/etc/extensions/*", "/var/lib/extensions/*"}
	configurationExtensions = []string{"/var/lib/confexts/*", "/usr/local/lib/confexts/*", "/usr/lib/confexts/*"}
)

// extensions lists the images and folders that are in use. The first of each name wins, and an empty one turns it off.
func extensions(t *target.Target, patterns []string) []string {
	var inUse []string
	isTaken := map[string]bool{}
	for _, extension := range t.Glob(patterns...) {
		name, isImage := strings.CutSuffix(path.Base(extension), ".raw")
		isOff := t.Files.Same(extension, "/dev/null") || !isImage && isEmpty(t, extension)
		if !isOff && !isTaken[name] {
			inUse = append(inUse, extension)
		}
		isTaken[name] = true
	}
	return inUse
}

var kubeletExtension = lazy.Regexp(`(?i)(kubelet|kubernetes|k8s).*\.raw(\.v)?$`)

// mayChangeKubelet goes by the name of an extension that is an image, and looks into one that is a folder.
func mayChangeKubelet(t *target.Target, extension string) bool {
	if kubeletExtension().MatchString(path.Base(extension)) {
		return true
	}
	return slices.ContainsFunc([]string{
		"usr/lib/systemd/system/kubelet.service", "usr/lib/systemd/system/kubelet.service.d", "usr/bin/kubelet",
		"etc/systemd/system/kubelet.service", "etc/systemd/system/kubelet.service.d", "etc/default/kubelet",
		"etc/sysconfig/kubelet",
	}, func(name string) bool {
		_, err := t.Files.Lstat(path.Join(extension, name))
		return err == nil
	})
}
