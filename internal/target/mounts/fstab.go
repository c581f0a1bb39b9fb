package mounts

import (
	"slices"
	"strconv"
	"strings"

	"github.com/kubeletsvc/packer-plugin-kubelet/internal/base/lazy"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/base/pos"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/target/tree"
)

const fstab = "/etc/fstab"

// Fstab returns every entry of /etc/fstab, which may be absent.
func Fstab(files *tree.Tree) ([]Entry, error) {
	content, err := files.ReadFile(fstab)
	if err != nil && !tree.IsAbsent(err) {
		return nil, err
	}
	var entries []Entry
	for i, line := range strings.Split(string(content), "\n") {
		if fields := strings.Fields(line); len(fields) >= 2 && !strings.HasPrefix(fields[0], "#") {
			entries = append(entries, FromFields(pos.Origin{File: fstab, Line: i + 1}, fields))
		}
	}
	return entries, nil
}

// FromFields returns the entry for the fields of one line of fstab. Those at the end may be left out.
func FromFields(at pos.Origin, fields []string) Entry {
	all := []string{"", "none", "auto", "defaults"}
	copy(all, fields)
	return newEntry(at, unescape(all[0]), unescape(all[1]), all[2], all[3])
}

// FstabPoints lists the folders below the root on which fstab can mount something, at boot or when it is asked to.
func FstabPoints(files *tree.Tree) []string {
	entries, _ := Fstab(files) // An fstab that we may not read shows no mounts.
	var points []string
	for _, entry := range slices.DeleteFunc(entries, Entry.IsSwap) {
		if strings.HasPrefix(entry.Point, "/") && entry.Point != "/" {
			points = append(points, entry.Point)
		}
	}
	return points
}

var escapedByte = lazy.Regexp(`\\([0-3][0-7]{2}|x[[:xdigit:]]{2})`)

// unescape undoes fstab's \040 and udev's \x20.
func unescape(field string) string {
	return escapedByte().ReplaceAllStringFunc(field, func(escape string) string {
		value, _, _, _ := strconv.UnquoteChar(escape, 0) // The pattern admits only valid escapes.
		return string([]byte{byte(value)})
	})
}
