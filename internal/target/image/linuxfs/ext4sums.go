package linuxfs

import (
	"encoding/binary"
	"errors"
	"hash/crc32"
	"io"
	"io/fs"

	"github.com/masahiro331/go-ext4-filesystem/ext4"
)

// The checksums are described at https://docs.kernel.org/filesystems/ext4/overview.html#checksums.

const ext4FirstSeed = 0xffffffff

// ext4Checksum is CRC-32C without the usual inversions before and after.
func ext4Checksum(seed uint32, content []byte) uint32 {
	return ^crc32.Update(^seed, crc32.MakeTable(crc32.Castagnoli), content)
}

// seedOf starts the checksum of an inode, and of the blocks that belong to it.
func (r *ext4Reader) seedOf(inode *ext4Inode) uint32 {
	seed := r.super.ChecksumSeed
	if !r.super.FeatureIncompatCsumSeed() {
		seed = ext4Checksum(ext4FirstSeed, r.super.UUID[:])
	}
	identity := binary.LittleEndian.AppendUint32(nil, uint32(inode.number))
	return ext4Checksum(seed, binary.LittleEndian.AppendUint32(identity, inode.Generation))
}

// hasValidChecksum is also true where there is no checksum, or the library has read only part of the inode.
func (r *ext4Reader) hasValidChecksum(inode *ext4Inode) bool {
	if !r.super.FeatureRoCompatMetadataCsum() || int(r.super.InodeSize) > binary.Size(inode.Inode) {
		return true
	}
	blanked := inode.Inode
	blanked.ChecksumLow = 0
	if blanked.ExtraIsize > 0 {
		blanked.ChecksumHi = 0
	}
	raw, err := binary.Append(nil, binary.LittleEndian, blanked)
	return err == nil && uint16(ext4Checksum(r.seedOf(inode), raw[:r.super.InodeSize])) == inode.ChecksumLow
}

// checkFolder looks for damage in a folder's blocks. The library ends a listing at a damaged
// entry without a word, so a drop-in that breaks the service would seem not to be there.
func (r *ext4Reader) checkFolder(info fs.FileInfo) error {
	const tailSize, maxFolderSize = 12, 256 << 20
	inode, err := r.inodeOf(info)
	if err != nil {
		return err
	}
	content, err := r.contentOf(inode)
	if err != nil {
		return err
	}
	if content.Size() == 0 || content.Size() > maxFolderSize {
		return errors.New("the folder has an impossible size")
	}
	block := make([]byte, r.super.GetBlockSize())
	for offset := int64(0); offset < content.Size(); offset += int64(len(block)) {
		if _, err := io.ReadFull(content, block); err != nil {
			return err
		}
		if !isFilledWithEntries(block) {
			return errors.New("a block of the folder has an entry of an impossible size")
		}
		firstEntrySize := int(binary.LittleEndian.Uint16(block[4:]))
		// The blocks of a large folder's index have no names in them, and keep their checksums elsewhere.
		isIndex := inode.Flags&ext4.INDEX_FL != 0 && (offset == 0 || firstEntrySize == len(block))
		if isIndex || !r.super.FeatureRoCompatMetadataCsum() {
			continue
		}
		stored := binary.LittleEndian.Uint32(block[len(block)-4:])
		if ext4Checksum(r.seedOf(inode), block[:len(block)-tailSize]) != stored {
			return errors.New("a block of the folder has a wrong checksum")
		}
	}
	return nil
}

// isFilledWithEntries reports whether each entry has room for its name, and the last one ends with the block.
func isFilledWithEntries(block []byte) bool {
	const sizeAt, nameSizeAt, headerSize = 4, 6, 8
	for len(block) >= headerSize {
		size := int(binary.LittleEndian.Uint16(block[sizeAt:]))
		if size < headerSize+int(block[nameSizeAt]) || size > len(block) {
			return false
		}
		block = block[size:]
	}
	return len(block) == 0
}
