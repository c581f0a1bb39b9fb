package linuxfs

import (
	"cmp"
	"encoding/binary"
	"errors"
	"io"
	"sort"
)

// xfsLog is a ring of sectors. Each carries the number of the round, or cycle, in which it was written.
// XFS has no flag for a clean shutdown: the last record in the log is then one that says "unmounted".
// The layout is in the chapter "Journaling Log" of XFS Algorithms & Data Structures.
type xfsLog struct{ *io.SectionReader }

const (
	xfsLogSectorSize = 512
	xfsRecordMagic   = 0xfeedbabe
	// A record is at most 256 KiB, after at most 8 sectors of header.
	xfsMaxRecordSectors = 512 + 8
	// One sector of header describes this much of a record.
	xfsBytesPerHeader = 32 << 10
	// These are places in a record's header, and in the operation that follows it.
	xfsCycleAt, xfsOperationCountAt, xfsBufferSizeAt, xfsOperationFlagsAt = 4, 40, 320, 9

	xfsUnmountFlag = 0x20
)

func (l xfsLog) isClean() (bool, error) {
	count := int(l.Size() / xfsLogSectorSize)
	if count == 0 {
		return false, errors.New("the XFS log is empty")
	}
	var failed error
	sector := func(index int) []byte {
		content := make([]byte, xfsLogSectorSize)
		_, err := l.ReadAt(content, int64((index%count+count)%count)*xfsLogSectorSize)
		failed = cmp.Or(failed, err)
		return content
	}
	currentCycle := cycleOf(sector(0))
	if currentCycle == 0 {
		return true, failed // A log that has been zeroed has nothing to replay.
	}
	head := sort.Search(count, func(index int) bool { return cycleOf(sector(index)) != currentCycle })
	for index := head - 1; index >= head-xfsMaxRecordSectors; index-- {
		header := sector(index)
		if binary.BigEndian.Uint32(header) != xfsRecordMagic {
			continue
		}
		bufferSize := int(binary.BigEndian.Uint32(header[xfsBufferSizeAt:]))
		headerSectors := max(1, (bufferSize+xfsBytesPerHeader-1)/xfsBytesPerHeader)
		hasOneOperation := binary.BigEndian.Uint32(header[xfsOperationCountAt:]) == 1
		isUnmount := sector(index + headerSectors)[xfsOperationFlagsAt]&xfsUnmountFlag != 0
		return hasOneOperation && isUnmount, failed
	}
	return false, failed
}

func cycleOf(sector []byte) uint32 {
	if binary.BigEndian.Uint32(sector) == xfsRecordMagic {
		return binary.BigEndian.Uint32(sector[xfsCycleAt:])
	}
	return binary.BigEndian.Uint32(sector)
}
