package inspect

import (
	"path"
	"slices"
	"strings"

	"github.com/kubeletsvc/packer-plugin-kubelet/internal/mounts"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/target"
)

// NoteUnseen records in a Linux image's target what its boot adds, and the image does not show.
func NoteUnseen(t *target.Target) {
	if !t.FollowsMounts {
		doubtEmptyMountPoints(t)
	}
	for _, extension := range extensions(t) {
		if !mayChangeKubelet(t, extension) {
			t.Unchecked = append(t.Unchecked, "what the system extension "+extension+" adds at boot")
			continue
		}
		t.Doubts = append(t.Doubts, target.Doubt{
			File:       extension,
			Reason:     "This system extension may add or change the kubelet service at boot.",
			Fix:        "Verify the booted guest, where systemd has merged it.",
			Unreadable: true,
		})
	}
}

// doubtEmptyMountPoints finds a folder or a tar file that was made from the root partition alone.
func doubtEmptyMountPoints(t *target.Target) {
	entries, _ := mounts.Read(t.Files) // An fstab that we may not read shows no mounts.
	for _, entry := range entries {
		content, err := t.Files.ReadDir(entry.Point)
		if err != nil || len(content) > 0 || !entry.HoldsSystem() {
			continue
		}
		t.Doubts = append(t.Doubts, target.Doubt{
			File:       entry.Point,
			Reason:     "The checks need this folder. It is empty here, and " + entry.File + " mounts it at boot.",
			Fix:        "Mount " + entry.Device + " there first, or verify the whole disk.",
			Unreadable: true,
		})
	}
}

// extensions lists the images and folders that systemd-sysext and systemd-confext lay over /usr, /opt and /etc.
func extensions(t *target.Target) []string {
	found := glob(t, "/etc/extensions/*", "/var/lib/extensions/*", "/var/lib/confexts/*", "/usr/lib/confexts/*",
		"/usr/local/lib/confexts/*")
	// A link to /dev/null turns an extension off.
	return slices.DeleteFunc(found, func(name string) bool { return t.Files.Same(name, "/dev/null") })
}

// mayChangeKubelet looks into an extension that is a folder, and goes by the name of one that is an image.
func mayChangeKubelet(t *target.Target, extension string) bool {
	if strings.Contains(strings.ToLower(path.Base(extension)), "kube") {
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
