// Package watch notes the reads of an image that fail. Many checks take an error for the absence of a file,
// so the engine must hear of it in another way.
package watch

import (
	"cmp"
	"errors"
	"io/fs"
	"slices"

	"github.com/kubeletsvc/packer-plugin-kubelet/internal/target"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/target/image/format"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/target/tree"
)

// Image is target.Image for a target that notes whatever goes wrong while its files are read.
func Image(system target.OS, files tree.Source, path string) *target.Writable {
	var w *target.Writable
	watched := tree.Watch(files, func(_ tree.Request, name string, err error) { Note(w.Target, name, err) })
	w = target.Image(system, watched, path)
	return w
}

// Note adds to a target's BlindSpots if a part may be whole but cannot be read. Any other failure is its Damage.
func Note(t *target.Target, name string, err error) {
	if err == nil || tree.IsAbsent(err) {
		return
	}
	refusal, isRefused := errors.AsType[format.Refusal](err)
	if errors.Is(err, fs.ErrPermission) {
		refusal = format.Refusal{
			What:       "what this user may not",
			WayForward: "mount the drive so that you may read it, or set root to the disk image",
		}
	} else if !isRefused {
		t.Damage = cmp.Or(t.Damage, format.Damaged(t.Root, err))
		return
	}
	spot := target.BlindSpot{
		File:       cmp.Or(refusal.MountPoint, name),
		Reason:     "The checks need this, and kubeletsvc cannot read " + refusal.What + ".",
		Fix:        "To verify this image, " + refusal.WayForward + ".",
		Unreadable: true,
	}
	isSame := func(known target.BlindSpot) bool {
		return known.Reason == spot.Reason && tree.SameName(known.File, spot.File)
	}
	if !slices.ContainsFunc(t.BlindSpots, isSame) {
		t.BlindSpots = append(t.BlindSpots, spot)
	}
}
