// Package image opens a disk image, a tar file or a mounted Windows drive as a target. It mounts nothing, runs
// nothing from the image, and opens it only for reading. The agent never links it.
package image

import (
	"errors"
	"fmt"
	"io"
	"os"

	"github.com/kubeletsvc/packer-plugin-kubelet/internal/target"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/target/image/archive"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/target/image/disk"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/target/image/format"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/target/image/unpack"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/target/image/watch"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/target/image/windows"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/target/tree"
)

// Image is an open image.
type Image struct {
	// Target can only be verified.
	Target   *target.Writable
	progress func(bytes int64)
	files    []io.Closer
}

// Close releases the image's files. Nothing was written, so nothing can be lost.
func (o *Image) Close() {
	for _, file := range o.files {
		_ = file.Close()
	}
}

// Open knows an image by its content, whatever its name. progress hears how many bytes each read from it gave.
func Open(name string, progress func(bytes int64)) (*Image, error) {
	image := &Image{progress: progress}
	err := image.open(name)
	if err == nil {
		return image, nil
	}
	image.Close()
	if _, isRefused := errors.AsType[format.Refusal](err); isRefused {
		return nil, fmt.Errorf("root: %s: %w", name, err)
	}
	return nil, format.Damaged(name, err)
}

func (o *Image) open(name string) (err error) {
	if info, statErr := os.Stat(name); statErr == nil && info.IsDir() {
		o.Target, err = windows.Open(tree.Folder(name), name)
		return err
	}
	file, closer, err := disk.OpenFile(name)
	if err != nil {
		return err
	}
	o.files = append(o.files, closer)
	kind, err := formatInside(file)
	if err != nil {
		return err
	}
	if kind == format.Tar {
		return o.openArchive(file)
	}
	volumes, err := o.volumesOf(file, "")
	if err != nil {
		return err
	}
	return o.mount(name, volumes)
}

// formatInside looks through a file's compression, if it has one.
func formatInside(file disk.File) (format.Format, error) {
	kind, err := format.Of(file)
	if err != nil || !kind.IsCompressed() {
		return kind, err
	}
	stream, err := unpack.Open(file.SectionReader, func(int64) {})
	if err != nil {
		return kind, err
	}
	defer stream.Close()
	return stream.Holds, nil
}

func (o *Image) openArchive(file disk.File) error {
	files, err := archive.Open(file.SectionReader, o.progress)
	if err != nil {
		return err
	}
	o.files = append(o.files, files)
	switch {
	case windows.IsSystemDrive(files):
		o.Target, err = windows.Open(files, file.Path)
		return err
	case has(files, "/etc") || has(files, "/usr"):
		o.Target = watch.Image(target.Linux, files, file.Path)
		return nil
	}
	disks, err := files.Disks()
	if err != nil {
		return err
	}
	if len(disks) == 0 {
		return refuseArchive(files)
	}
	var volumes []*volume
	for i, member := range disks {
		laterDisk := member.Name
		if i == 0 {
			laterDisk = ""
		}
		more, err := o.volumesOf(disk.File{SectionReader: member.Content}, laterDisk)
		if err != nil {
			return fmt.Errorf("%s: %w", member.Name, err)
		}
		volumes = append(volumes, more...)
	}
	return o.mount(file.Path, volumes)
}

func has(files tree.Source, name string) bool {
	_, err := tree.FromSource(tree.Style{}, files).Lstat(name)
	return err == nil
}

// refuseArchive names what a tar file is, if it holds neither a root file system nor a disk.
func refuseArchive(files tree.Source) error {
	if has(files, "/manifest.json") || has(files, "/oci-layout") {
		return format.Refusal{
			What:       "the layers of a container image",
			WayForward: "flatten them with docker export or crane export, and verify that",
		}
	}
	return format.Refusal{
		What:       "a tar file with no disk, and no etc, usr or Windows at its top",
		WayForward: "make it from inside the root, as with tar -C ROOT -cf FILE .",
	}
}

// volumesOf opens a disk. laterDisk is its name, or "" for the image's first.
func (o *Image) volumesOf(file disk.File, laterDisk string) ([]*volume, error) {
	whole, err := disk.Open(file, o.progress)
	if err != nil {
		return nil, err
	}
	o.files = append(o.files, whole)
	partitions, err := whole.Partitions()
	if err != nil {
		return nil, err
	}
	volumes := make([]*volume, len(partitions))
	for i, partition := range partitions {
		partition.LaterDisk = laterDisk
		volumes[i] = openVolume(partition)
	}
	return volumes, nil
}

// mount finds the system among the volumes, and shows it as a boot would.
func (o *Image) mount(name string, volumes []*volume) error {
	root, err := findRoot(volumes)
	if err != nil {
		return err
	}
	if root.format == format.NTFS {
		o.Target, err = windows.Open(root.Files, name)
		return err
	}
	files := &mounted{}
	o.Target = watch.Image(target.Linux, files, name)
	o.Target.FollowsMounts = true
	files.blindSpots = &o.Target.BlindSpots
	return files.mountAll(root, volumes)
}
