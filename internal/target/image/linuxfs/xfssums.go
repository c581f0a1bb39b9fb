package linuxfs

import (
	"bytes"
	"encoding/binary"
	"errors"
	"hash/crc32"
	"io"

	"github.com/masahiro331/go-xfs-filesystem/xfs"
)

// These are the places of the checksum in the superblock, in an inode and in a folder's block.
const xfsSuperblockSumAt, xfsInodeSumAt, xfsFolderSumAt = 224, 100, 4

// hasXFSChecksum reports whether a structure holds its own CRC-32C, which counts the checksum's place as zeros.
func hasXFSChecksum(partition io.ReaderAt, offset int64, size, sumAt int) bool {
	raw := make([]byte, size)
	if _, err := partition.ReadAt(raw, offset); err != nil || size < sumAt+4 {
		return false
	}
	stored := binary.LittleEndian.Uint32(raw[sumAt:])
	clear(raw[sumAt : sumAt+4])
	return crc32.Checksum(raw, crc32.MakeTable(crc32.Castagnoli)) == stored
}

// checkedFolders fails the library's read of a folder's block that is damaged. A drop-in
// whose name has changed would otherwise seem not to be there. A small folder is in its inode.
type checkedFolders struct {
	partition io.ReaderAt
	super     *xfs.SuperBlock
}

func (c checkedFolders) ReadAt(buffer []byte, offset int64) (int, error) {
	count, err := c.partition.ReadAt(buffer, offset)
	// On request mkfs.xfs makes a folder's block of several blocks, which need not lie together.
	isInOnePiece := c.super.Dirblklog == 0
	if isInOnePiece && c.startsFolderBlock(buffer[:count], offset) &&
		!hasXFSChecksum(c.partition, offset, int(c.super.BlockSize), xfsFolderSumAt) {
		return 0, errors.New("a block of the folder has a wrong checksum")
	}
	return count, err
}

// startsFolderBlock tells a folder's block from a file that looks like one: it names its own place and file system.
func (c checkedFolders) startsFolderBlock(content []byte, offset int64) bool {
	const sectorAt, uuidAt, headerSize, sectorSize = 8, 24, 48, 512
	if len(content) < headerSize {
		return false
	}
	magic := binary.BigEndian.Uint32(content)
	hasMagic := magic == xfs.XFS_DIR3_BLOCK_MAGIC || magic == xfs.XFS_DIR3_DATA_MAGIC
	namesItsPlace := binary.BigEndian.Uint64(content[sectorAt:])*sectorSize == uint64(offset)
	// Either will do, since the damage may have hit the other.
	return hasMagic && (namesItsPlace || bytes.HasPrefix(content[uuidAt:], c.super.UUID[:]))
}
