// Package format tells what a file or a partition holds by its first bytes, and refuses what we do not read.
package format

import (
	"bytes"
	"fmt"
	"io"
)

// Format names a kind of content, as it is written in a sentence.
type Format string

// The formats that some code asks about. The others in the table of signatures are only ever refused.
const (
	Unknown        Format = "unknown content"
	Qcow2          Format = "a qcow2 disk"
	VMDK           Format = "a VMDK disk"
	VMDKDescriptor Format = "a VMDK descriptor"
	ISO            Format = "an ISO image"
	Partitioned    Format = "a partition table"
	Tar            Format = "a tar file"
	Gzip           Format = "gzip data"
	Bzip2          Format = "bzip2 data"
	XZ             Format = "xz data"
	Zstd           Format = "zstd data"
	Ext4           Format = "ext4"
	XFS            Format = "XFS"
	NTFS           Format = "NTFS"
	FAT            Format = "FAT"
	Swap           Format = "swap"
)

// The ways forward that several refusals share.
const (
	Convert     = "convert it with qemu-img convert -O qcow2 IMAGE disk.qcow2, and verify that"
	MountIt     = "mount it read-only, as with guestmount --ro -i -a IMAGE FOLDER, and set root to that folder"
	Unlock      = "unlock and mount it read-only, and set root to that folder; or verify the booted guest"
	AskTheGuest = "boot it, and run verify in the guest"
	WhatWorks   = "root takes a folder, a tar file, an OVA, or a raw, fixed VHD, qcow2 or VMDK disk with ext4, XFS or NTFS"
)

// Refusal is the error for something that is whole, but that we do not read.
type Refusal struct {
	What       string
	WayForward string
	// MountPoint is set if a whole file system is refused.
	MountPoint string
}

func (r Refusal) Error() string { return "cannot read " + r.What + "; " + r.WayForward }

// Damaged is the error for an image that is not as its maker wrote it.
func Damaged(name string, cause error) error {
	return fmt.Errorf("root: %s is damaged or cut short: %w; compare its checksum with the original's, or build it again",
		name, cause)
}

// The first signature that matches wins, so those that a boot sector can imitate come last.
var signatures = []struct {
	format     Format
	offset     int
	magic      string
	wayForward string
}{
	{Tar, 257, "ustar", ""},
	{"a qcow disk of version 1", 0, "QFI\xfb\x00\x00\x00\x01", Convert},
	{Qcow2, 0, "QFI\xfb", ""},
	{VMDK, 0, "KDMV", ""},
	{"a VMDK snapshot from ESXi", 0, "COWD", Convert},
	{VMDKDescriptor, 0, "# Disk DescriptorFile", ""},
	{VMDKDescriptor, 0, "\ufeff# Disk DescriptorFile", ""},
	{"a VHDX disk", 0, "vhdxfile", Convert},
	{"a dynamic VHD disk", 0, "conectix", Convert},
	{"a VDI disk", 64, "\x7f\x10\xda\xbe", Convert},
	{"a QED disk", 0, "QED\x00", Convert},
	{"a Parallels disk", 0, "WithoutFreeSpace", Convert},
	{"a Parallels disk", 0, "WithouFreSpacExt", Convert},
	{Gzip, 0, "\x1f\x8b\x08", ""},
	{Bzip2, 0, "BZh", ""},
	{XZ, 0, "\xfd7zXZ\x00", ""},
	{Zstd, 0, "\x28\xb5\x2f\xfd", ""},
	{Zstd, 0, "\x50\x2a\x4d\x18", ""}, // pzstd starts with a frame that is to be skipped.
	{"LZ4 data", 0, "\x04\x22\x4d\x18", "decompress it with lz4 -d, and verify what comes out"},
	{"a zip file", 0, "PK\x03\x04", "unpack it, and verify the disk inside"},
	{"a WIM file", 0, "MSWIM\x00", "unpack it with wimapply, and set root to that folder"},
	{"LUKS encryption", 0, "LUKS\xba\xbe", Unlock},
	{"BitLocker encryption", 3, "-FVE-FS-", Unlock},
	{"LVM", 512, "LABELONE", MountIt},
	{"software RAID", 4096, "\xfc\x4e\x2b\xa9", MountIt},
	{XFS, 0, "XFSB", ""},
	{NTFS, 3, "NTFS    ", ""},
	{"ReFS", 3, "ReFS\x00", AskTheGuest},
	{"SquashFS", 0, "hsqs", "unpack it with unsquashfs, and set root to that folder"},
	{FAT, 54, "FAT1", MountIt},
	{FAT, 82, "FAT32", MountIt},
	{ISO, 0x8001, "CD001", "verify the disk that it installs"},
	{Partitioned, 512, "EFI PART", ""},
	{Partitioned, 4096, "EFI PART", ""},
	{"Btrfs", 0x10040, "_BHRfS_M", MountIt},
	{"EROFS", 1024, "\xe2\xe1\xf5\xe0", MountIt},
	{Swap, 4086, "SWAPSPACE2", ""},
	{Ext4, 1080, "\x53\xef", ""},
	{Partitioned, 510, "\x55\xaa", ""},
}

// HeadSize is how many bytes hold every signature.
const HeadSize = 0x10048

// Of returns the format of a file or a partition.
func Of(content io.ReaderAt) (Format, error) {
	head := make([]byte, HeadSize)
	count, err := content.ReadAt(head, 0)
	if err != nil && err != io.EOF { //nolint:errorlint // A wrapped EOF is a read that failed.
		return Unknown, err
	}
	return OfHead(head[:count]), nil
}

// OfHead returns the format of what begins with these bytes.
func OfHead(head []byte) Format {
	for _, signature := range signatures {
		if len(head) > signature.offset && bytes.HasPrefix(head[signature.offset:], []byte(signature.magic)) {
			return signature.format
		}
	}
	return Unknown
}

// IsCompressed reports whether the format is a compressed stream that we can read.
func (f Format) IsCompressed() bool { return f == Gzip || f == Bzip2 || f == XZ || f == Zstd }

// MayHoldSystem reports whether a file of this format looks like a disk or an archive, even one that is refused.
func (f Format) MayHoldSystem() bool { return f != Unknown && f != ISO }

// Refusal says that the format is not read where it was found, and what to do.
func (f Format) Refusal() Refusal {
	for _, signature := range signatures {
		if signature.format == f && signature.wayForward != "" {
			return Refusal{What: string(f), WayForward: signature.wayForward}
		}
	}
	return Refusal{What: string(f), WayForward: WhatWorks}
}
