package check

import (
	"cmp"
	"path"
	"slices"
	"strings"

	"github.com/kubeletsvc/packer-plugin-kubelet/internal/base/pos"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/finding"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/target"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/target/mounts"
)

// noExecMount reports a program of the service that the next boot mounts without the right to be run.
func noExecMount(p *pass) {
	entries, _ := mounts.Read(p.files) // An fstab that we may not read shows no mounts.
	for _, program := range p.Service.Today.Chain {
		if mount, _ := mounts.Holding(p.files, entries, program); mount.IsNoExec {
			p.add(finding.KubeletMissing.At(mount.Origin,
				"%s cannot be run after a boot, because this mounts %s with noexec, or with an option that implies it.",
				program, mount.Point).
				CertainIf(!mount.IsConditional).Stopping().Fixf("End the mount's options with exec, or move the program."))
			return
		}
	}
}

// hidingMounts finds a mount of the next boot that hides a file of the image which kubelet's start needs.
func hidingMounts(p *pass) {
	entries, _ := mounts.AtBoot(p.files)
	if len(entries) == 0 {
		return
	}
	image := cmp.Or(p.Image, p.Start).Target
	needed := slices.Concat(p.Service.Today.Chain, []string{
		p.Command.Value("config"), p.Command.Value("config-dir"),
		p.Command.Value("image-credential-provider-config"), p.Command.Value("image-credential-provider-bin-dir"),
	})
	reported := map[pos.Origin]bool{}
	for _, name := range slices.Concat(needed, p.Service.Today.Inputs) {
		// kubeadm writes its files after the mount, and what is under /run is not the image's.
		isWrittenLater := isKubeadms(image, name) || name == p.FlagsFile.File || p.Paths.IsWithin(name, "/run")
		if !p.Paths.IsAbs(name) || isWrittenLater || !image.Files.Exists(name) {
			continue
		}
		mount, isMounted := mounts.Holding(p.files, entries, name)
		if !isMounted || reported[mount.Origin] || !mayHide(image, mount, name) {
			continue
		}
		reported[mount.Origin] = true
		fault := finding.MountHidesFile.At(mount.Origin, "At boot this mounts %s over %s, which hides %s.",
			mount.Device, mount.Point, name).Lacking(finding.File(name)).Pending().
			// On a node kubelet's next start comes before the next boot.
			CertainIf(startsEmpty(mount) && !mount.IsConditional && !p.Target.Booted).
			Fixf("Move the file out of %s, or remove the mount.", mount.Point)
		fault.StopsKubelet = slices.Contains(needed, name)
		p.add(fault)
	}
}

func startsEmpty(mount mounts.Entry) bool {
	return mount.FileSystem == "tmpfs" || mount.FileSystem == "ramfs"
}

// mayHide reports whether a file that we see below a mount point may be gone once that is mounted.
func mayHide(t *target.Target, mount mounts.Entry, name string) bool {
	switch {
	case startsEmpty(mount):
		return true
	case mount.IsBind && !t.FollowsMounts:
		resolved, _ := t.Files.Resolve(name)
		// In a folder, the source of the bind may be on a disk that is not here.
		return t.Lacks(path.Join(mount.Device, strings.TrimPrefix(resolved, mount.Point)))
	case t.Booted:
		now := t.KernelFile("/proc/self/mounts")
		return now != "" && !strings.Contains(now, " "+mount.Point+" ")
	}
	return false
}
