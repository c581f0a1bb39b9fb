package linuxfs

import (
	"encoding/binary"
	"errors"
	"io"
	"io/fs"
	"reflect"

	"github.com/masahiro331/go-xfs-filesystem/xfs"

	"github.com/kubeletsvc/packer-plugin-kubelet/internal/target/image/format"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/target/image/scatter"
)

// These are file types in folders, sparse inodes, a changed UUID, times after 2038 and wide counts of extents; and
// exchange and parent, which only add to the log and to the extended attributes.
const xfsReadableFeatures = 0b1110_1111

var xfsOtherFeatures = []feature{{1 << 4, "needsrepair"}, {1 << 8, "metadir"}}

// XFS opens an XFS file system of version 5.
func XFS(partition *io.SectionReader) (Volume, error) {
	var super xfs.SuperBlock
	if err := binary.Read(io.NewSectionReader(partition, 0, partition.Size()), binary.BigEndian, &super); err != nil {
		return Volume{}, err
	}
	volume := newVolume(super.UUID, super.Fname[:])
	if err := checkXFSSuperblock(&super, partition); err != nil {
		return volume, err
	}
	logStart := super.BlockToPhysicalOffset(super.Logstart) * int64(super.BlockSize)
	log := xfsLog{io.NewSectionReader(partition, logStart, int64(super.Logblocks)*int64(super.BlockSize))}
	isClean, err := log.isClean()
	if err != nil {
		return volume, err
	}
	if !isClean {
		volume.WhyStale = "its XFS log has not been replayed"
	}

	shown := narrowCounts{checkedFolders{partition, &super}, &super}
	library, err := xfs.NewFS(*io.NewSectionReader(shown, 0, partition.Size()), inodeCache{})
	if err != nil {
		return volume, err
	}
	volume.Files, err = newSource(library, &xfsReader{&super, partition})
	return volume, err
}

func checkXFSSuperblock(super *xfs.SuperBlock, partition *io.SectionReader) error {
	const versionMask = 0xf
	switch {
	case super.Versionnum&versionMask == 4:
		return format.Refusal{What: "XFS of version 4", WayForward: format.MountIt}
	case !hasXFSChecksum(partition, 0, int(super.Sectsize), xfsSuperblockSumAt) || super.BlockSize == 0:
		return errors.New("the XFS superblock has a wrong checksum")
	case super.Dblocks > uint64(partition.Size())/uint64(super.BlockSize):
		return errors.New("the XFS file system is larger than the space that it is in")
	case super.Logstart == 0 || super.Rblocks != 0:
		return format.Refusal{What: "XFS that spans several devices", WayForward: format.MountIt}
	}
	return checkFeatures(format.XFS, super.FeaturesIncompat, xfsReadableFeatures, xfsOtherFeatures)
}

// narrowCounts shows the library each inode with its count of extents in the old place. The feature
// nrext64, which is the default from xfsprogs 6.5, moves that count, and every file would read as zeros.
type narrowCounts struct {
	partition io.ReaderAt
	super     *xfs.SuperBlock
}

func (n narrowCounts) ReadAt(buffer []byte, offset int64) (int, error) {
	const wideCountAt, oldCountAt, flagsAt, numberAt, hasWideCount = 24, 76, 120, 152, 1 << 4
	count, err := n.partition.ReadAt(buffer, offset)
	isInode := count >= numberAt+8 && string(buffer[:2]) == "IN" &&
		n.super.InodeAbsOffset(binary.BigEndian.Uint64(buffer[numberAt:])) == uint64(offset)
	if isInode && binary.BigEndian.Uint64(buffer[flagsAt:])&hasWideCount != 0 {
		binary.BigEndian.PutUint32(buffer[oldCountAt:], uint32(binary.BigEndian.Uint64(buffer[wideCountAt:])))
	}
	return count, err
}

type xfsReader struct {
	super     *xfs.SuperBlock
	partition *io.SectionReader
}

// inodeOf checks a file's inode and returns it. The library has read it but does not export it,
// so a test holds the names of the fields that we look at.
func (r *xfsReader) inodeOf(info fs.FileInfo) (reflect.Value, error) {
	inode := reflect.ValueOf(info).FieldByName("inode").Elem()
	if !hasXFSChecksum(r.partition, r.offsetOf(inode), int(r.super.Inodesize), xfsInodeSumAt) {
		return inode, errors.New("its inode has a wrong checksum")
	}
	return inode, nil
}

func (r *xfsReader) offsetOf(inode reflect.Value) int64 {
	return int64(r.super.InodeAbsOffset(inode.FieldByName("inodeCore").FieldByName("Ino").Uint()))
}

func (r *xfsReader) checkFolder(info fs.FileInfo) error {
	_, err := r.inodeOf(info)
	return err
}

func (r *xfsReader) link(info fs.FileInfo) (string, error) {
	inode, err := r.inodeOf(info)
	if err != nil {
		return "", err
	}
	link := inode.FieldByName("symlinkString")
	if link.IsNil() {
		return r.linkInBlock(r.offsetOf(inode), info.Size())
	}
	return link.Elem().FieldByName("Name").String(), nil
}

// linkInBlock reads a link that does not fit in its inode, which the library cannot. Parent pointers take room there.
func (r *xfsReader) linkInBlock(inodeAt, size int64) (string, error) {
	const extentsAt, headerSize, sumAt = 176, 56, 12
	if size < 0 || size > int64(r.super.BlockSize)-headerSize {
		return "", format.Refusal{What: "a link that is longer than an XFS block", WayForward: format.MountIt}
	}
	var extent xfs.BmbtRec
	if err := binary.Read(io.NewSectionReader(r.partition, inodeAt+extentsAt, 16), binary.BigEndian, &extent); err != nil {
		return "", err
	}
	blockAt := r.super.BlockToPhysicalOffset(extent.Unpack().StartBlock) * int64(r.super.BlockSize)
	if !hasXFSChecksum(r.partition, blockAt, int(r.super.BlockSize), sumAt) {
		return "", errors.New("its block has a wrong checksum")
	}
	link := make([]byte, size)
	_, err := r.partition.ReadAt(link, blockAt+headerSize)
	return string(link), err
}

// content reads the blocks that the library has found for a file. Its own files have no ReadAt.
func (r *xfsReader) content(info fs.FileInfo) (*io.SectionReader, error) {
	inode, err := r.inodeOf(info)
	if err != nil {
		return nil, err
	}
	layout := inode.FieldByName("regularExtent")
	if layout.IsNil() {
		layout = inode.FieldByName("regularBtree")
	}
	if layout.IsNil() {
		return nil, errors.New("its inode lists no blocks")
	}
	blockSize := int64(r.super.BlockSize)
	file := &scatter.Content{}
	for _, record := range layout.Elem().FieldByName("bmbtRecs").Seq2() {
		extent := xfs.BmbtRec{L0: record.FieldByName("L0").Uint(), L1: record.FieldByName("L1").Uint()}.Unpack()
		if isWritten := extent.State == 0; isWritten {
			storedAt := r.super.BlockToPhysicalOffset(extent.StartBlock) * blockSize
			file.Add(int64(extent.StartOff)*blockSize, int64(extent.BlockCount)*blockSize, r.partition, storedAt)
		}
	}
	return io.NewSectionReader(file, 0, info.Size()), nil
}
