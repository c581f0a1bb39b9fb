package check

import (
	"cmp"
	"path"
	"slices"
	"strings"

	"github.com/kubeletsvc/packer-plugin-kubelet/internal/base/pos"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/finding"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/start"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/target"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/target/mounts"
)

// noExecMount reports a program of the service that the next boot mounts without the right to be run.
func noExecMount(s *start.Start) []finding.Finding {
	entries, _ := mounts.Read(s.Target.Files) // An fstab that we may not read shows no mounts.
	for _, program := range s.Service.Today.Chain {
		if mount, _ := mounts.Holding(s.Target.Files, entries, program); mount.IsNoExec {
			return one(finding.KubeletMissing.At(mount.Origin,
				"%s cannot be run after a boot, because this mounts %s with noexec, or with an option that implies it.",
				program, mount.Point).
				CertainIf(!mount.IsConditional).Stopping().Fixf("End the mount's options with exec, or move the program."))
		}
	}
	return nil
}

// hidingMounts finds a mount of the next boot that hides a file of the image which kubelet's start needs.
func hidingMounts(s *start.Start) []finding.Finding {
	entries, _ := mounts.AtBoot(s.Target.Files)
	if len(entries) == 0 {
		return nil
	}
	image := cmp.Or(s.Image, s).Target
	needed := slices.Concat(s.Service.Today.Chain, []string{
		s.Command.Value("config"), s.Command.Value("config-dir"),
		s.Command.Value("image-credential-provider-config"), s.Command.Value("image-credential-provider-bin-dir"),
	})
	var findings []finding.Finding
	reported := map[pos.Origin]bool{}
	for _, name := range slices.Concat(needed, s.Service.Today.Inputs) {
		// kubeadm writes its files after the mount, and what is under /run is not the image's.
		isWrittenLater := isKubeadms(image, name) || name == s.FlagsFile.File || s.Paths.IsWithin(name, "/run")
		if !s.Paths.IsAbs(name) || isWrittenLater || !image.Files.Exists(name) {
			continue
		}
		mount, isMounted := mounts.Holding(s.Target.Files, entries, name)
		if !isMounted || reported[mount.Origin] {
			continue
		}
		mayHide, isCertain := hides(image, mount, name)
		if !mayHide {
			continue
		}
		reported[mount.Origin] = true
		found := finding.MountHidesFile.At(mount.Origin, "At boot this mounts %s over %s, which hides %s.",
			mount.Device, mount.Point, name).
			Lacking(finding.File(name)).Pending().
			// On a node kubelet's next start comes before the next boot.
			CertainIf(isCertain && !mount.IsConditional && !s.Target.Booted).
			Fixf("Move the file out of %s, or remove the mount.", mount.Point)
		found.StopsKubelet = slices.Contains(needed, name)
		findings = append(findings, found)
	}
	return findings
}

// hides reports whether a file that we see below a mount point will be gone once that is mounted.
func hides(t *target.Target, mount mounts.Entry, name string) (mayHide, isCertain bool) {
	switch {
	case mount.FileSystem == "tmpfs" || mount.FileSystem == "ramfs":
		return true, true
	case mount.IsBind && !t.FollowsMounts:
		resolved, _ := t.Files.Resolve(name)
		// In a folder, the source of the bind may be on a disk that is not here.
		return t.Lacks(path.Join(mount.Device, strings.TrimPrefix(resolved, mount.Point))), false
	case t.Booted:
		now := t.KernelFile("/proc/self/mounts")
		return now != "" && !strings.Contains(now, " "+mount.Point+" "), false
	}
	return false, false
}
