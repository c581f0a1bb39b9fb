package image

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/kubeletsvc/packer-plugin-kubelet/internal/target/image/disk"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/target/image/format"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/target/image/linuxfs"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/target/image/windows"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/target/tree"
)

// volume is a partition and what is in it.
type volume struct {
	linuxfs.Volume
	partition disk.Partition
	format    format.Format
	// err says why there are no Files. It matters only if the volume is needed.
	err error
}

func openVolume(partition disk.Partition) *volume {
	v := &volume{partition: partition}
	v.format, v.err = format.Of(partition)
	switch {
	case v.err != nil:
	case v.format == format.Ext4:
		v.Volume, v.err = linuxfs.Ext4(partition.SectionReader)
	case v.format == format.XFS:
		v.Volume, v.err = linuxfs.XFS(partition.SectionReader)
	case v.format == format.NTFS:
		v.Files, v.err = windows.NTFS(partition, partition.Size())
	default:
		v.err = v.format.Refusal()
	}
	if refusal, isRefused := errors.AsType[format.Refusal](v.err); isRefused && partition.Number > 0 {
		refusal.What += " in " + partition.String()
		v.err = refusal
	} else if v.err != nil && partition.Number > 0 {
		v.err = fmt.Errorf("%s: %w", partition, v.err)
	}
	return v
}

// likeness says how much a volume looks like the one that the system boots from.
type likeness int

const (
	unlike likeness = iota
	// A separate /usr or /usr/local can also have a folder named etc.
	hasSystemFolder
	hasSystem
)

func (v *volume) likeness() likeness {
	switch {
	case v.err != nil:
		return unlike
	case v.format == format.NTFS && windows.IsSystemDrive(v.Files):
		return hasSystem
	case v.format == format.NTFS:
		return unlike
	case has(v.Files, "/etc") && has(v.Files, "/usr"):
		return hasSystem
	case has(v.Files, "/etc") || has(v.Files, "/usr"):
		return hasSystemFolder
	}
	return unlike
}

// findRoot never guesses between two systems, because only the boot loader knows which one starts.
func findRoot(volumes []*volume) (*volume, error) {
	like := map[likeness][]*volume{}
	for _, v := range volumes {
		how := v.likeness()
		like[how] = append(like[how], v)
	}
	candidates := like[hasSystem]
	if len(candidates) == 0 {
		// The real root may be the one that we cannot read.
		if err := likeliestObstacle(volumes); err != nil {
			return nil, err
		}
		candidates = like[hasSystemFolder]
	}
	switch len(candidates) {
	case 0:
		return nil, refuseRootless(volumes)
	case 1:
		return candidates[0], nil
	}
	return nil, format.Refusal{
		What:       "a disk with several systems (" + describe(candidates) + ")",
		WayForward: "mount the one that boots, and set root to that folder",
	}
}

// mayHideSystem reports whether the volume could hold a system and cannot be read.
func (v *volume) mayHideSystem() bool {
	_, isRefused := errors.AsType[format.Refusal](v.err)
	holdsNoSystem := isRefused && slices.Contains([]format.Format{format.Unknown, format.FAT, format.Swap}, v.format)
	return v.err != nil && !holdsNoSystem
}

// likeliestObstacle returns the error of the largest volume that may hide a system.
func likeliestObstacle(volumes []*volume) error {
	var largest *volume
	for _, v := range volumes {
		if v.mayHideSystem() && (largest == nil || v.partition.Size() > largest.partition.Size()) {
			largest = v
		}
	}
	if largest == nil {
		return nil
	}
	return largest.err
}

func refuseRootless(volumes []*volume) error {
	what := "a disk with no Linux or Windows system (" + describe(volumes) + ")"
	if slices.ContainsFunc(volumes, func(v *volume) bool { return v.err == nil && has(v.Files, "/ostree/deploy") }) {
		return format.Refusal{What: "an OSTree system, which is put together at boot", WayForward: format.AskTheGuest}
	}
	if len(volumes) == 1 && volumes[0].partition.Number == 0 && volumes[0].format == format.Unknown {
		what = "this file, which is damaged or whose format is unknown"
	}
	return format.Refusal{What: what, WayForward: format.WhatWorks}
}

func describe(volumes []*volume) string {
	if len(volumes) == 0 {
		return "it has no partitions"
	}
	parts := make([]string, len(volumes))
	for i, v := range volumes {
		parts[i] = fmt.Sprintf("%s has %s", v.partition, v.format)
	}
	return strings.Join(parts, ", ")
}

func isEmptyFolder(files tree.Source, name string) bool {
	info, err := files.Lstat(name)
	if err != nil || !info.Mode.IsDir() {
		return false
	}
	entries, err := files.ReadDir(name)
	return err == nil && len(entries) == 0
}
