package kubeadm

import (
	"slices"
	"strings"

	"github.com/kubeletsvc/packer-plugin-kubelet/internal/base/yamltree"
)

// Swap is a place where a template turns swap on.
type Swap struct {
	Origin Origin
	// Certain is false if it depends on a condition, or on a device that the template does not prepare.
	Certain bool
}

// swapChange is the last thing that a command does to swap. It is zero if the command does nothing to it.
type swapChange int

const (
	swapOff swapChange = iota + 1
	swapMaybeOn
	swapOn
)

func (c *classifier) changeSwap(change swapChange) {
	if change == swapOn && c.hasBranches {
		change = swapMaybeOn
	}
	if change != 0 {
		c.swap = change
	}
}

// findSwap follows cloud-init's order: bootCommands, mounts, and then preKubeadmCommands.
func (p *predictor) findSwap() {
	p.followSwapIn("bootCommands")
	isFormatted := slices.ContainsFunc(p.object.spec.List("diskSetup", "filesystems"), func(entry *yamltree.Node) bool {
		return entry.Str("filesystem") == "swap"
	})
	for _, mount := range p.object.spec.List("mounts") {
		// The items are the fields of a line of fstab.
		fields := mount.List()
		isSwap := len(fields) > 2 && fields[2].Str() == "swap"
		isManual := len(fields) > 3 && strings.Contains(fields[3].Str(), "noauto")
		if isSwap && !isManual && p.Swap == nil {
			p.Swap = &Swap{Origin: mount.Origin, Certain: isFormatted}
		}
	}
	p.followSwapIn("preKubeadmCommands")
}

func (p *predictor) followSwapIn(list string) {
	for _, command := range p.Commands {
		switch {
		case command.List != list || command.swap == 0:
		case command.swap == swapOff:
			p.Swap = nil
		case p.Swap == nil || !p.Swap.Certain:
			p.Swap = &Swap{Origin: command.Origin, Certain: command.swap == swapOn}
		}
	}
}
