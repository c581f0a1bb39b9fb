package disk

import (
	"encoding/binary"
	"math/bits"

	"github.com/lima-vm/go-qcow2reader/image/qcow2"
)

// These are the parts of an entry in a qcow2 table.
const (
	offsetMask     = 0x00ff_ffff_ffff_fe00
	compressedFlag = 1 << 62
	zerosFlag      = 1
)

// checkQcow2IsWhole requires that every cluster lies within the file. The checks read so little
// of a disk that they could pass one whose download broke off half way.
func checkQcow2IsWhole(file File, header qcow2.HeaderFieldsV2, hasSubclusters bool) error {
	clusterSize := uint64(1) << header.ClusterBits
	tables := make([]uint64, header.L1Size)
	if err := readTable(file, header.L1TableOffset, binary.BigEndian, tables); err != nil {
		return err
	}
	words := make([]uint64, clusterSize/8)
	wordsPerEntry := 1
	if hasSubclusters {
		wordsPerEntry = 2
	}
	for number, table := range tables {
		if table&offsetMask == 0 {
			continue
		}
		if err := readTable(file, table&offsetMask, binary.BigEndian, words); err != nil {
			return err
		}
		for i := 0; i < len(words); i += wordsPerEntry {
			// The disk's last cluster may be short, and one with subclusters ends with the last that is in use.
			position := uint64((number*len(words)+i)/wordsPerEntry) * clusterSize
			used := min(clusterSize, header.Size-min(position, header.Size))
			if hasSubclusters {
				used = min(used, clusterSize/32*uint64(bits.Len32(uint32(words[i+1]))))
			}
			if end := endOfCluster(words[i], header.ClusterBits, used); end > uint64(file.Size()) {
				return endsEarly(file, end)
			}
		}
	}
	return nil
}

// endOfCluster returns the least size of a file that holds the used bytes of an entry's cluster.
func endOfCluster(entry uint64, clusterBits uint32, used uint64) uint64 {
	if entry&compressedFlag != 0 {
		// The entry counts sectors, so it does not say how much of the last one is there.
		offsetBits := 62 - (clusterBits - 8)
		firstSector := entry & (1<<offsetBits - 1) / sectorSize
		moreSectors := entry & (compressedFlag - 1) >> offsetBits
		return (firstSector+moreSectors)*sectorSize + 1
	}
	if entry&offsetMask == 0 || entry&zerosFlag != 0 || used == 0 {
		return 0
	}
	return entry&offsetMask + used
}
