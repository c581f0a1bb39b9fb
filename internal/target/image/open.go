// Package image opens a disk image, a tar file or a mounted Windows drive as a target. It mounts nothing, runs
// nothing from the image, and opens it only for reading. The agent never links it.
package image

import (
	"errors"
	"fmt"
	"os"
	"path"
	"slices"
	"strings"

	"github.com/kubeletsvc/packer-plugin-kubelet/internal/target"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/target/image/archive"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/target/image/disk"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/target/image/format"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/target/image/windows"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/target/tree"
)

// Image is an open image.
type Image struct {
	// Target can only be verified.
	Target *target.Writable
	close  func() error
}

// Close releases the image's files. Nothing was written, so nothing can be lost.
func (o *Image) Close() { _ = o.close() }

// Open knows an image by its content, whatever its name. progress hears how many bytes each read from it gave.
func Open(name string, progress func(bytes int64)) (*Image, error) {
	image, err := open(name, progress)
	if _, isRefused := errors.AsType[format.Refusal](err); isRefused {
		return nil, fmt.Errorf("root: %s: %w", name, err)
	}
	if err != nil {
		return nil, Damaged(name, err)
	}
	return image, nil
}

// Damaged is the error for an image that is not as its maker wrote it.
func Damaged(name string, cause error) error {
	return fmt.Errorf("root: %s is damaged or cut short: %w; compare its checksum with the original's, or build it again",
		name, cause)
}

func open(name string, progress func(bytes int64)) (*Image, error) {
	image := &Image{close: func() error { return nil }}
	file, err := os.Open(name)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	if info, err := file.Stat(); err == nil && info.IsDir() {
		image.Target, err = windows.Open(tree.Folder(name), name)
		return image, err
	}
	kind, err := format.Of(file)
	if err != nil {
		return nil, err
	}
	if kind == format.Tar || kind.IsCompressed() {
		err = image.openArchive(name, progress)
	} else {
		err = image.openDisk(name, progress)
	}
	if err != nil {
		image.Close()
	}
	return image, err
}

func (o *Image) openArchive(name string, progress func(bytes int64)) error {
	files, err := archive.Open(name, progress)
	if err != nil {
		return err
	}
	o.close = files.Close
	switch {
	case windows.IsSystemDrive(files):
		o.Target, err = windows.Open(files, name)
		return err
	case has(files, "/etc") || has(files, "/usr"):
		o.Target = linuxTarget(files, name)
		return nil
	}
	return refuseArchive(files)
}

func has(files tree.Source, name string) bool {
	_, err := tree.FromSource(tree.Style{}, files).Lstat(name)
	return err == nil
}

// refuseArchive names what a tar file is, if it is not a root file system.
func refuseArchive(files tree.Source) error {
	entries, _ := files.ReadDir("/")
	holds := func(suffixes ...string) bool {
		return slices.ContainsFunc(entries, func(entry tree.Entry) bool {
			return slices.Contains(suffixes, strings.ToLower(path.Ext(entry.Name)))
		})
	}
	switch {
	case holds(".ovf"):
		return format.Refusal{
			What:       "an OVA file",
			WayForward: "unpack it with tar -xf, run qemu-img convert -O qcow2 DISK.vmdk disk.qcow2, and verify that",
		}
	case holds(".raw", ".img", ".qcow2", ".vhd", ".vhdx", ".vmdk"):
		return format.Refusal{What: "a disk inside a tar file", WayForward: "unpack it with tar -xf, and verify the disk"}
	case has(files, "/manifest.json") || has(files, "/oci-layout"):
		return format.Refusal{
			What:       "the layers of a container image",
			WayForward: "flatten them with docker export or crane export, and verify that",
		}
	}
	return format.Refusal{
		What:       "a tar file with no etc, usr or Windows at its top",
		WayForward: "make it from inside the root, as with tar -C ROOT -cf FILE .",
	}
}

func (o *Image) openDisk(name string, progress func(bytes int64)) error {
	whole, err := disk.Open(name, progress)
	if err != nil {
		return err
	}
	o.close = whole.Close
	partitions, err := whole.Partitions()
	if err != nil {
		return err
	}
	volumes := make([]*volume, len(partitions))
	for i, partition := range partitions {
		volumes[i] = openVolume(partition)
	}
	root, err := findRoot(volumes)
	if err != nil {
		return err
	}
	if root.format == format.NTFS {
		o.Target, err = windows.Open(root.Files, name)
		return err
	}
	files := &mounted{}
	o.Target = linuxTarget(files, name)
	o.Target.FollowsMounts = true
	files.blindSpots = &o.Target.BlindSpots
	return files.mountAll(root, volumes)
}
