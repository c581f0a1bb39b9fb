package kubeadm

import (
	"slices"
	"strings"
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
	isFormatted := slices.ContainsFunc(p.object.spec.list("diskSetup", "filesystems"), func(entry *value) bool {
		return entry.str("filesystem") == "swap"
	})
	for _, mount := range p.object.spec.list("mounts") {
		// The items are the fields of a line of fstab.
		fields := mount.list()
		isSwap := len(fields) > 2 && fields[2].str() == "swap"
		isManual := len(fields) > 3 && strings.Contains(fields[3].str(), "noauto")
		if isSwap && !isManual && p.Swap == nil {
			p.Swap = &Swap{Origin: mount.origin, Certain: isFormatted}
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
