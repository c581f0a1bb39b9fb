package image

import (
	"fmt"
	"path"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/kubeletsvc/packer-plugin-kubelet/internal/image/format"
)

// fstabEntry is a line of fstab that puts stored files somewhere at boot.
type fstabEntry struct {
	device, point, fileSystem string
	isBind                    bool
}

// These file systems start empty or are made by the kernel, so the image has nothing to show of them.
var typesWithoutFiles = []string{
	"swap", "tmpfs", "ramfs", "proc", "sysfs", "devpts", "devtmpfs", "debugfs", "tracefs", "securityfs", "configfs",
	"cgroup", "cgroup2", "bpf", "hugetlbfs", "mqueue", "efivarfs", "binfmt_misc",
}

func parseFstab(content string) []fstabEntry {
	var entries []fstabEntry
	for line := range strings.Lines(content) {
		fields := strings.Fields(line)
		if len(fields) < 2 || strings.HasPrefix(fields[0], "#") {
			continue
		}
		fields = append(fields, "auto", "defaults")
		point := path.Clean(unescape(fields[1]))
		options := strings.Split(fields[3], ",")
		atBoot := !slices.Contains(options, "noauto") || slices.Contains(options, "x-systemd.automount")
		if atBoot && path.IsAbs(point) && point != "/" && !slices.Contains(typesWithoutFiles, fields[2]) {
			isBind := slices.Contains(options, "bind") || slices.Contains(options, "rbind")
			entries = append(entries, fstabEntry{unescape(fields[0]), point, fields[2], isBind})
		}
	}
	return entries
}

// unescape undoes fstab's \040 and udev's \x20.
func unescape(field string) string {
	escapes := regexp.MustCompile(`\\([0-3][0-7]{2}|x[[:xdigit:]]{2})`)
	return escapes.ReplaceAllStringFunc(field, func(escape string) string {
		value, _, _, _ := strconv.UnquoteChar(escape, 0) // The pattern admits only valid escapes.
		return string([]byte{byte(value)})
	})
}

// findDevice returns the volume that fstab means, or one that says why there is none.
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
	// The image is taken to be the machine's first disk.
	number := regexp.MustCompile(`^/dev/(?:(?:s|v|h|xv)da|(?:nvme0n1|mmcblk0)p)(\d+)$`).FindStringSubmatch(device)
	return number != nil && number[1] == strconv.Itoa(v.partition.Number)
}
