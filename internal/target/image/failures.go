package image

import (
	"cmp"
	"errors"
	"slices"

	"github.com/kubeletsvc/packer-plugin-kubelet/internal/target"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/target/image/format"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/target/image/watch"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/target/tree"
)

// linuxTarget returns a target that notes whatever goes wrong while it is read.
func linuxTarget(files tree.Source, path string) *target.Writable {
	watched := &watch.Source{Files: files}
	w := target.Image(target.Linux, watched, path)
	watched.OnFailure = func(name string, err error) { noteFailure(w.Target, name, err) }
	return w
}

// unreadPart is a mount point or a file that may be whole, but that we cannot read.
type unreadPart struct {
	format.Refusal
	path string
}

func noteFailure(t *target.Target, name string, err error) {
	part, isUnread := errors.AsType[unreadPart](err)
	if !isUnread {
		part.Refusal, isUnread = errors.AsType[format.Refusal](err)
		part.path = name
	}
	if !isUnread {
		t.Damage = cmp.Or(t.Damage, Damaged(t.Root, err))
		return
	}
	spot := target.BlindSpot{
		File:       part.path,
		Reason:     "The checks need this, and kubeletsvc cannot read " + part.What + ".",
		Fix:        "To verify this image, " + part.WayForward + ".",
		Unreadable: true,
	}
	if !slices.Contains(t.BlindSpots, spot) {
		t.BlindSpots = append(t.BlindSpots, spot)
	}
}
