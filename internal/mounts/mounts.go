// Package mounts reads what a Linux system mounts at boot, from fstab and from systemd's enabled mount units.
package mounts

import (
	"cmp"
	"path"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/kubeletsvc/packer-plugin-kubelet/internal/flags"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/manager/systemd/unit"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/tree"
)

const fstab = "/etc/fstab"

// Entry puts stored files somewhere below the root at boot.
type Entry struct {
	flags.Origin
	// Device is the folder to show, in a bind mount.
	Device, Point, FileSystem string
	IsBind                    bool
	// IsOptional means that the boot goes on if the device is not there.
	IsOptional bool
	// IsNoExec means that no program on it can be run.
	IsNoExec bool
}

// These file systems start empty or are made by the kernel, so the image has nothing to show of them.
var typesWithoutFiles = []string{
	"swap", "tmpfs", "ramfs", "proc", "sysfs", "devpts", "devtmpfs", "debugfs", "tracefs", "securityfs", "configfs",
	"cgroup", "cgroup2", "bpf", "hugetlbfs", "mqueue", "efivarfs", "binfmt_misc",
}

// Read lists the mounts. A mount unit replaces the line of fstab for the same folder, as it does for systemd.
func Read(files *tree.Tree) ([]Entry, error) {
	content, err := files.ReadFile(fstab)
	if err != nil && !tree.IsAbsent(err) {
		return nil, err
	}
	entries := parseFstab(string(content))
	for _, fromUnit := range enabledUnits(files) {
		entries = slices.DeleteFunc(entries, func(entry Entry) bool { return entry.Point == fromUnit.Point })
		entries = append(entries, fromUnit)
	}
	return slices.DeleteFunc(entries, func(entry Entry) bool {
		return !path.IsAbs(entry.Point) || entry.Point == "/" || slices.Contains(typesWithoutFiles, entry.FileSystem)
	}), nil
}

func newEntry(at flags.Origin, device, point, fileSystem string, options []string) Entry {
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
		at := flags.Origin{File: fstab, Line: i + 1}
		entries = append(entries, newEntry(at, unescape(fields[0]), unescape(fields[1]), fields[2], options))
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

// enabledUnits leaves out a unit that cannot be read, which systemd could not load either.
func enabledUnits(files *tree.Tree) []Entry {
	wanted, _ := files.Glob(unit.AdminDir + "/*.wants/*.mount")
	required, _ := files.Glob(unit.AdminDir + "/*.requires/*.mount")
	var entries []Entry
	for _, link := range slices.Concat(wanted, required) {
		// A file of the same name in the administrator's folder replaces or masks the one that is linked.
		file := path.Join(unit.AdminDir, path.Base(link))
		if _, err := files.Lstat(file); err != nil {
			file = link
		}
		content, _ := files.ReadFile(file)
		settings := unit.Section(string(content), "Mount")
		if settings["Where"] == "" {
			continue
		}
		entry := newEntry(flags.Origin{File: file}, settings["What"], settings["Where"],
			cmp.Or(settings["Type"], "auto"), strings.Split(settings["Options"], ","))
		entry.IsOptional = entry.IsOptional || slices.Contains(wanted, link)
		entries = append(entries, entry)
	}
	return entries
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
		point, err := files.Resolve(entry.Point)
		if err == nil && files.IsWithin(resolved, point) && len(point) >= longest {
			holder = entry
			longest = len(point)
		}
	}
	return holder, longest > 0
}
