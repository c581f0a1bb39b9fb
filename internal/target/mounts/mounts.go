// Package mounts reads what a Linux system mounts at boot, from fstab and from systemd's enabled mount units.
package mounts

import (
	"path"
	"slices"
	"strconv"
	"strings"

	"github.com/kubeletsvc/packer-plugin-kubelet/internal/base/lazy"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/base/pos"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/service/systemd/unit"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/target/tree"
)

const fstab = "/etc/fstab"

// Entry puts stored files somewhere below the root at boot.
type Entry struct {
	pos.Origin
	// Device is the folder to show, in a bind mount.
	Device, Point, FileSystem string
	IsBind                    bool
	// IsOptional means that the boot goes on if the device is not there.
	IsOptional bool
	// IsConditional means that systemd mounts it only if some condition holds.
	IsConditional bool
	// IsNoExec means that no program on it can be run.
	IsNoExec bool
}

// These file systems start empty or are made by the kernel, so the image has nothing to show of them.
var typesWithoutFiles = []string{
	"swap", "tmpfs", "ramfs", "proc", "sysfs", "devpts", "devtmpfs", "debugfs", "tracefs", "securityfs", "configfs",
	"cgroup", "cgroup2", "bpf", "hugetlbfs", "mqueue", "efivarfs", "binfmt_misc",
}

// Read lists the mounts.
func Read(files *tree.Tree) ([]Entry, error) {
	content, err := files.ReadFile(fstab)
	if err != nil && !tree.IsAbsent(err) {
		return nil, err
	}
	entries := parseFstab(string(content))
	for _, fromUnit := range enabledUnits(files) {
		at := slices.IndexFunc(entries, func(entry Entry) bool { return entry.Point == fromUnit.Point })
		// For systemd, fstab comes after the administrator's units and before those of packages.
		if at < 0 {
			entries = append(entries, fromUnit)
		} else if path.Dir(fromUnit.File) == unit.AdminDir {
			entries[at] = fromUnit
		}
	}
	return slices.DeleteFunc(entries, func(entry Entry) bool {
		return !path.IsAbs(entry.Point) || entry.Point == "/" || slices.Contains(typesWithoutFiles, entry.FileSystem)
	}), nil
}

func newEntry(at pos.Origin, device, point, fileSystem string, options []string) Entry {
	entry := Entry{Origin: at, Device: device, Point: path.Clean(point), FileSystem: fileSystem}
	for _, option := range options {
		switch option {
		case "bind", "rbind":
			entry.IsBind = true
		case "nofail":
			entry.IsOptional = true
		case "noexec", "user", "users":
			entry.IsNoExec = true
		case "exec":
			entry.IsNoExec = false
		}
	}
	return entry
}

func parseFstab(content string) []Entry {
	var entries []Entry
	for i, line := range strings.Split(content, "\n") {
		fields := strings.Fields(line)
		if len(fields) < 2 || strings.HasPrefix(fields[0], "#") {
			continue
		}
		fields = append(fields, "auto", "defaults")
		options := strings.Split(fields[3], ",")
		if slices.Contains(options, "noauto") && !slices.Contains(options, "x-systemd.automount") {
			continue
		}
		at := pos.Origin{File: fstab, Line: i + 1}
		entries = append(entries, newEntry(at, unescape(fields[0]), unescape(fields[1]), fields[2], options))
	}
	return entries
}

var escapedByte = lazy.Regexp(`\\([0-3][0-7]{2}|x[[:xdigit:]]{2})`)

// unescape undoes fstab's \040 and udev's \x20.
func unescape(field string) string {
	return escapedByte().ReplaceAllStringFunc(field, func(escape string) string {
		value, _, _, _ := strconv.UnquoteChar(escape, 0) // The pattern admits only valid escapes.
		return string([]byte{byte(value)})
	})
}

// HoldsSystem reports whether the mount point is one that no installed system leaves empty.
func (e Entry) HoldsSystem() bool {
	return slices.Contains([]string{"/etc", "/usr", "/usr/lib", "/var", "/var/lib"}, e.Point)
}

// Holding returns the innermost of the entries that a file is on.
func Holding(files *tree.Tree, entries []Entry, name string) (holder Entry, isFound bool) {
	resolved, err := files.Resolve(name)
	if err != nil {
		return Entry{}, false
	}
	longest := 0
	for _, entry := range entries {
		point := entry.Point
		// A mount point may be a link. Looking at an unrelated one would make an image's checks depend on its volume.
		if files.IsWithin(name, point) {
			point, _ = files.Resolve(point)
		}
		if files.IsWithin(resolved, point) && len(point) >= longest {
			holder = entry
			longest = len(point)
		}
	}
	return holder, longest > 0
}
