package image

import (
	"errors"
	"fmt"
	"io/fs"
	"path"
	"slices"
	"strings"

	"github.com/kubeletsvc/packer-plugin-kubelet/internal/target"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/target/image/format"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/target/mounts"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/target/tree"
)

// mounted is a Source that shows a disk's volumes where the booted system would have them.
type mounted struct {
	// mounts is in the order of mounting, so the last one that covers a path is the one that shows.
	mounts []mount
	// blindSpots gains an entry when a stale volume is first read.
	blindSpots *[]target.BlindSpot
}

type mount struct {
	point  string
	volume *volume
	// folder is the part of the volume that shows. It is "/" except in a bind mount.
	folder string
}

func (m *mounted) mountAll(root *volume, volumes []*volume) error {
	m.mountEach(root, nil, volumes)
	entries, err := m.readEntries()
	if err != nil {
		return err
	}
	m.mountEach(root, entries, volumes)

	// A separate /etc brings its own fstab. If that /etc cannot be read, the checks will come upon it and say so.
	later, err := m.readEntries()
	if _, isUnread := errors.AsType[format.Refusal](err); err != nil && !isUnread {
		return err
	}
	later = slices.DeleteFunc(later, func(entry mounts.Entry) bool { return slices.Contains(entries, entry) })
	entries = append(entries, later...)
	m.mountEach(root, entries, volumes)

	// An initrd may mount these two with no word in fstab, as Flatcar's does with /usr.
	for _, point := range []string{"/usr", "/etc"} {
		isListed := slices.ContainsFunc(m.mounts, func(other mount) bool { return other.point == point })
		if !isListed && len(volumes) > 1 && isEmptyFolder(root.Files, point) {
			unlisted := format.Refusal{What: "a separate " + point + " that fstab does not list", WayForward: mountItAll}
			m.mounts = slices.Insert(m.mounts, 1, mount{point, &volume{err: unlisted}, "/"})
		}
	}
	*m.blindSpots = append(*m.blindSpots, rivalSystems(root, entries, volumes)...)
	return nil
}

// readEntries reads the fstab and the mount units that show with the present mounts.
func (m *mounted) readEntries() ([]mounts.Entry, error) {
	return mounts.Read(tree.FromSource(tree.Style{}, m))
}

// mountEach starts afresh from the root, and mounts the entries on it.
func (m *mounted) mountEach(root *volume, entries []mounts.Entry, volumes []*volume) {
	m.mounts = []mount{{"/", root, "/"}}
	files := tree.FromSource(tree.Style{}, m)
	// systemd mounts a folder before those below it, whatever the order of the lines. A bind mount needs its source.
	slices.SortStableFunc(entries, func(a, b mounts.Entry) int { return rank(a) - rank(b) })
	for _, entry := range entries {
		if !isBlankDataDisk(files, entry, volumes) {
			m.add(files, entry, volumes)
		}
	}
}

// isBlankDataDisk reports whether a mount is of a disk for a daemon's state, which a machine may be given, and which
// hides nothing of the image.
func isBlankDataDisk(files *tree.Tree, entry mounts.Entry, volumes []*volume) bool {
	isForState := entry.IsOptional && !entry.IsBind && strings.HasPrefix(entry.Point, "/var/lib/")
	isInImage := slices.ContainsFunc(volumes, func(v *volume) bool { return v.isNamed(entry.Device) })
	if !isForState || isInImage || likeliestObstacle(volumes) != nil {
		return false
	}
	hidden, err := files.ReadDir(entry.Point)
	// kubelet's package leaves .kubelet-keep there.
	matters := func(file tree.Entry) bool { return !strings.HasPrefix(file.Name, ".") }
	return err == nil && !slices.ContainsFunc(hidden, matters)
}

// rank puts a mount after those that its point, and a bind mount's source, can be on.
func rank(e mounts.Entry) int {
	depth := strings.Count(e.Point, "/")
	if e.IsBind {
		return 2*max(depth, strings.Count(path.Clean(e.Device), "/")) + 1
	}
	return 2 * depth
}

func (m *mounted) add(files *tree.Tree, entry mounts.Entry, volumes []*volume) {
	added := mount{point: entry.Point, folder: "/"}
	if point, err := files.Resolve(entry.Point); err == nil {
		added.point = point
	}
	if !entry.IsBind {
		added.volume = findDevice(entry.Device, volumes)
	} else if source, err := files.Resolve(entry.Device); err != nil {
		added.volume = &volume{err: err}
	} else {
		holder, inside := m.covering(source)
		added.volume = holder.volume
		added.folder = inside
	}
	if added.volume.format == format.NTFS {
		added.volume = &volume{err: format.Refusal{What: "NTFS in a Linux system", WayForward: mountItAll}}
	}
	m.mounts = append(m.mounts, added)
}

// covering returns the mount that holds a path, and the path within its volume.
func (m *mounted) covering(name string) (mount, string) {
	for _, candidate := range slices.Backward(m.mounts) {
		if (tree.Style{}).IsWithin(name, candidate.point) {
			return candidate, path.Join(candidate.folder, strings.TrimPrefix(name, candidate.point))
		}
	}
	return m.mounts[0], name
}

// enter returns the files that hold a path, and the path among them.
func (m *mounted) enter(name string) (tree.Source, string, error) {
	holder, inside := m.covering(name)
	if refusal, isRefused := errors.AsType[format.Refusal](holder.volume.err); isRefused {
		refusal.MountPoint = holder.point
		return nil, "", refusal
	}
	if holder.volume.err != nil {
		return nil, "", holder.volume.err
	}
	if holder.volume.WhyStale != "" {
		m.noteStale(holder)
	}
	return holder.volume.Files, inside, nil
}

func (m *mounted) noteStale(stale mount) {
	spot := target.BlindSpot{
		File:   stale.point,
		Reason: fmt.Sprintf("A boot may find other files in %s, because %s.", stale.volume.partition, stale.volume.WhyStale),
		Fix:    "Shut the guest down fully before its disk is captured, or check and mount a copy of the image once.",
	}
	if !slices.Contains(*m.blindSpots, spot) {
		*m.blindSpots = append(*m.blindSpots, spot)
	}
}

// below lists the names in a folder that are mount points, or lead to one.
func (m *mounted) below(folder string) []string {
	var names []string
	for _, other := range m.mounts[1:] {
		if rest, isBelow := strings.CutPrefix(other.point, strings.TrimSuffix(folder, "/")+"/"); isBelow {
			name, _, _ := strings.Cut(rest, "/")
			names = append(names, name)
		}
	}
	return names
}

var madeFolder = tree.Info{Mode: fs.ModeDir | 0o755}

func (m *mounted) Lstat(name string) (tree.Info, error) {
	// That a mount point exists is known without reading it, and so is the way to a mount below it.
	holder, _ := m.covering(name)
	if holder.volume.err != nil && (holder.point == name || len(m.below(name)) > 0) {
		return madeFolder, nil
	}
	files, inside, err := m.enter(name)
	if err != nil {
		return tree.Info{}, err
	}
	info, err := files.Lstat(inside)
	if tree.IsAbsent(err) && len(m.below(name)) > 0 {
		return madeFolder, nil // systemd makes the folders that lead to a mount point.
	}
	return info, err
}

func (m *mounted) Open(name string) (tree.File, error) {
	files, inside, err := m.enter(name)
	if err != nil {
		return nil, err
	}
	return files.Open(inside)
}

func (m *mounted) ReadDir(name string) ([]tree.Entry, error) {
	files, inside, err := m.enter(name)
	if err != nil {
		return nil, err
	}
	entries, err := files.ReadDir(inside)
	if err != nil && !tree.IsAbsent(err) {
		return nil, err
	}
	for _, child := range m.below(name) {
		if !slices.ContainsFunc(entries, func(entry tree.Entry) bool { return entry.Name == child }) {
			entries = append(entries, tree.Entry{Name: child, Type: fs.ModeDir})
		}
	}
	return entries, nil
}
