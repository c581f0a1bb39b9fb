package linuxfs

import (
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"reflect"

	"github.com/masahiro331/go-ext4-filesystem/ext4"

	"github.com/kubeletsvc/packer-plugin-kubelet/internal/target/image/format"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/target/image/scatter"
)

const (
	ext4RootInode = 2
	// These are the bits of a superblock's state.
	ext4Clean, ext4HasErrors = 1, 2
	// ext4Encrypted is a flag of an inode.
	ext4Encrypted = 0x800

	ext4ReadableFeatures = ext4.FEATURE_INCOMPAT_FILETYPE | ext4.FEATURE_INCOMPAT_RECOVER |
		ext4.FEATURE_INCOMPAT_EXTENTS | ext4.FEATURE_INCOMPAT_64BIT | ext4.FEATURE_INCOMPAT_MMP |
		ext4.FEATURE_INCOMPAT_FLEX_BG | ext4.FEATURE_INCOMPAT_EA_INODE | ext4.FEATURE_INCOMPAT_CSUM_SEED |
		ext4.FEATURE_INCOMPAT_LARGEDIR | ext4.FEATURE_INCOMPAT_ENCRYPT
)

var ext4OtherFeatures = []feature{
	{ext4.FEATURE_INCOMPAT_META_BG, "meta_bg"}, {ext4.FEATURE_INCOMPAT_INLINE_DATA, "inline_data"},
	{ext4.FEATURE_INCOMPAT_JOURNAL_DEV, "journal_dev"}, {0x20000, "casefold"},
}

// Ext4 opens an ext4 file system, or one of its forerunners ext2 and ext3.
func Ext4(partition *io.SectionReader) (Volume, error) {
	raw := make([]byte, ext4.SuperBlockSize)
	if _, err := partition.ReadAt(raw, ext4.GroupZeroPadding); err != nil {
		return Volume{}, err
	}
	var super ext4.Superblock
	if _, err := binary.Decode(raw, binary.LittleEndian, &super); err != nil {
		return Volume{}, err
	}
	volume := newVolume(super.UUID, super.VolumeName[:])
	if err := checkExt4Superblock(&super, raw, partition.Size()); err != nil {
		return volume, err
	}
	switch {
	case super.FeatureIncompatRecover():
		volume.WhyStale = "its ext4 journal has not been replayed"
	case super.State&ext4HasErrors != 0:
		volume.WhyStale = "Linux has recorded errors in its ext4 file system"
	case super.State&ext4Clean == 0:
		volume.WhyStale = "its ext4 file system was not unmounted"
	}

	inodes := inodeCache{}
	library, err := ext4.NewFS(*io.NewSectionReader(partition, 0, partition.Size()), inodes)
	if err != nil {
		return volume, err
	}
	volume.Files, err = newSource(library, &ext4Reader{library, &super, partition, inodes})
	return volume, err
}

func checkExt4Superblock(super *ext4.Superblock, raw []byte, partitionSize int64) error {
	const maxLogBlockSize = 6
	switch {
	case super.FeatureRoCompatMetadataCsum() && ext4Checksum(ext4FirstSeed, raw[:len(raw)-4]) != super.Checksum:
		return errors.New("the ext4 superblock has a wrong checksum")
	case super.LogBlockSize > maxLogBlockSize || super.BlockPerGroup == 0 || super.InodePerGroup == 0:
		return errors.New("the ext4 superblock has an impossible size")
	case super.GetBlockCount() > partitionSize/super.GetBlockSize():
		return errors.New("the ext4 file system is larger than the space that it is in")
	case super.FeatureRoCompat&ext4.FEATURE_RO_COMPAT_BIGALLOC != 0 && super.LogBlockSize == 0:
		// The library looks for the group descriptors in the wrong block.
		return format.Refusal{What: "ext4 with the feature bigalloc and 1 KiB blocks", WayForward: format.MountIt}
	}
	return checkFeatures(format.Ext4, super.FeatureIncompat, ext4ReadableFeatures, ext4OtherFeatures)
}

type ext4Reader struct {
	library   *ext4.FileSystem
	super     *ext4.Superblock
	partition *io.SectionReader
	inodes    inodeCache
}

// ext4Inode is an inode with its number.
type ext4Inode struct {
	ext4.Inode
	number int64
}

// inodeOf returns a file's inode. The library does not export its number, so a test holds the field's name.
func (r *ext4Reader) inodeOf(info fs.FileInfo) (*ext4Inode, error) {
	number := reflect.ValueOf(info).FieldByName("ino").Int()
	if info.Name() == "/" {
		number = ext4RootInode
	}
	inode := &ext4Inode{r.inodes[fmt.Sprint("ext4:", number)].(ext4.Inode), number}
	if !r.hasValidChecksum(inode) {
		return nil, errors.New("its inode has a wrong checksum")
	}
	if inode.Flags&ext4Encrypted != 0 {
		return nil, format.Refusal{What: "ext4's encryption", WayForward: format.Unlock}
	}
	return inode, nil
}

// link does not use the library's ReadLink, which rewrites a link by the rules of this machine's paths.
func (r *ext4Reader) link(info fs.FileInfo) (string, error) {
	inode, err := r.inodeOf(info)
	if err != nil {
		return "", err
	}
	if info.Size() < int64(len(inode.BlockOrExtents)) {
		return string(inode.BlockOrExtents[:info.Size()]), nil
	}
	content, err := r.contentOf(inode)
	if err != nil {
		return "", err
	}
	link, err := io.ReadAll(content)
	return string(link), err
}

func (r *ext4Reader) content(info fs.FileInfo) (*io.SectionReader, error) {
	inode, err := r.inodeOf(info)
	if err != nil {
		return nil, err
	}
	return r.contentOf(inode)
}

// contentOf reads the blocks that the library finds for a file. Its own files have
// no ReadAt, and give zeros for an extent of the greatest length.
func (r *ext4Reader) contentOf(inode *ext4Inode) (*io.SectionReader, error) {
	blockSize := r.super.GetBlockSize()
	file := &scatter.Content{}
	if inode.UsesExtents() {
		const longestExtent = 1 << 15 // A greater length marks blocks that have not been written.
		extents, err := r.library.Extents(&inode.Inode)
		if err != nil {
			return nil, err
		}
		for _, extent := range extents {
			if extent.Len <= longestExtent {
				block := int64(extent.StartHi)<<32 | int64(extent.StartLo)
				file.Add(int64(extent.Block)*blockSize, int64(extent.Len)*blockSize, r.partition, block*blockSize)
			}
		}
	} else {
		blocks, err := inode.GetBlockAddresses(r.library)
		if err != nil {
			return nil, err
		}
		for i, block := range blocks {
			if block != 0 {
				file.Add(int64(i)*blockSize, blockSize, r.partition, int64(block)*blockSize)
			}
		}
	}
	return io.NewSectionReader(file, 0, inode.GetSize()), nil
}
