package image

import (
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/kubeletsvc/packer-plugin-kubelet/internal/target/image/format"
)

// findDevice returns the volume that a mount names, or one that says why there is none.
func findDevice(device string, volumes []*volume) *volume {
	matches := slices.DeleteFunc(slices.Clone(volumes), func(v *volume) bool { return !v.isNamed(device) })
	if len(matches) == 1 {
		return matches[0]
	}
	what := device + ", which is no ext4 or XFS partition of this disk"
	if len(matches) > 1 {
		what = device + ", which is the name of several partitions"
	} else if obstacle := likeliestObstacle(volumes); obstacle != nil {
		// The device is probably inside that volume, as with LVM, or is that volume and too damaged to show its name.
		return &volume{err: fmt.Errorf("%s: %w", device, obstacle)}
	}
	return &volume{err: format.Refusal{What: what, WayForward: mountItAll}}
}

const mountItAll = "mount all its file systems under one folder and set root to that, or verify the booted guest"

func (v *volume) isNamed(device string) bool {
	tag, value, _ := strings.Cut(device, "=")
	if link, isLink := strings.CutPrefix(device, "/dev/disk/by-"); isLink {
		tag, value, _ = strings.Cut(link, "/")
	}
	value = strings.Trim(value, `"'`)
	switch strings.ToUpper(tag) {
	case "UUID":
		return value != "" && strings.EqualFold(value, v.UUID)
	case "LABEL":
		return value != "" && value == v.Label
	case "PARTUUID":
		return value != "" && strings.EqualFold(value, v.partition.UUID)
	case "PARTLABEL":
		return value != "" && value == v.partition.Label
	}
	// The image's first disk is taken to be the machine's first.
	number := regexp.MustCompile(`^/dev/(?:(?:s|v|h|xv)da|(?:nvme0n1|mmcblk0)p)(\d+)$`).FindStringSubmatch(device)
	return number != nil && v.partition.LaterDisk == "" && number[1] == strconv.Itoa(v.partition.Number)
}
