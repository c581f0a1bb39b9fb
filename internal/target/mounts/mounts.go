// Package mounts reads what a Linux system mounts at boot, from fstab and from systemd's enabled mount units.
package mounts

import (
	"path"
	"slices"
	"strings"

	"github.com/kubeletsvc/packer-plugin-kubelet/internal/base/pos"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/target/tree"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/target/unitfile"
)

// Entry is a line of fstab, or a mount unit.
type Entry struct {
	pos.Origin
	// Device is the folder to show, in a bind mount.
	Device, Point, FileSystem string
	IsBind                    bool
	// IsOptional means that the boot goes on if the device is not there.
	IsOptional bool
	// IsManual means that the boot leaves it alone, as with noauto.
	IsManual bool
	// IsConditional means that systemd mounts it only if some condition holds.
	IsConditional bool
	// IsNoExec means that no program on it can be run.
	IsNoExec bool
}

// These file systems start empty or are made by the kernel, so the image has nothing to show of them.
var typesWithoutFiles = []string{
	"tmpfs", "ramfs", "proc", "sysfs", "devpts", "devtmpfs", "debugfs", "tracefs", "securityfs", "configfs",
	"cgroup", "cgroup2", "bpf", "hugetlbfs", "mqueue", "efivarfs", "binfmt_misc",
}

// AtBoot lists what a boot mounts below the root, including what starts empty, as a tmpfs does.
func AtBoot(files *tree.Tree) ([]Entry, error) {
	type key struct{}
	entries, err := tree.Reuse(files, key{}, readAtBoot)
	return slices.Clone(entries), err
}

func readAtBoot(files *tree.Tree) ([]Entry, error) {
	entries, err := Fstab(files)
	if err != nil {
		return nil, err
	}
	entries = slices.DeleteFunc(entries, func(entry Entry) bool { return entry.IsManual })
	for _, fromUnit := range enabledUnits(files) {
		at := slices.IndexFunc(entries, func(entry Entry) bool { return entry.Point == fromUnit.Point })
		// For systemd, fstab comes after the administrator's units and before those of packages.
		if at < 0 {
			entries = append(entries, fromUnit)
		} else if path.Dir(fromUnit.File) == unitfile.AdminDir {
			entries[at] = fromUnit
		}
	}
	return slices.DeleteFunc(entries, func(entry Entry) bool {
		return !path.IsAbs(entry.Point) || entry.Point == "/" || entry.IsSwap()
	}), nil
}

// Read lists those mounts of a boot that show stored files.
func Read(files *tree.Tree) ([]Entry, error) {
	entries, err := AtBoot(files)
	startsEmpty := func(entry Entry) bool { return slices.Contains(typesWithoutFiles, entry.FileSystem) }
	return slices.DeleteFunc(entries, startsEmpty), err
}

// IsSwap reports whether the entry turns swap on, and so mounts nothing.
func (e Entry) IsSwap() bool { return e.FileSystem == "swap" }

func newEntry(at pos.Origin, device, point, fileSystem, optionList string) Entry {
	entry := Entry{Origin: at, Device: device, Point: path.Clean(point), FileSystem: fileSystem}
	options := strings.Split(optionList, ",")
	for _, option := range options {
		switch option {
		case "bind", "rbind":
			entry.IsBind = true
		case "noauto":
			entry.IsManual = !slices.Contains(options, "x-systemd.automount")
		case "auto":
			entry.IsManual = false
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
