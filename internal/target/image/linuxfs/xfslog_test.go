package linuxfs

import (
	"bytes"
	"encoding/binary"
	"io"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// Each record has a header and one more sector, so a ring of an odd size also gets a record that wraps.
func TestOnlyALogThatEndsWithAnUnmountIsClean(t *testing.T) {
	const sectors = 9
	ring := make([]byte, sectors*xfsLogSectorSize)
	written := 0
	next := func() (sector []byte, cycle uint32) {
		sector = ring[written%sectors*xfsLogSectorSize:][:xfsLogSectorSize]
		clear(sector)
		cycle = uint32(1 + written/sectors)
		written++
		return sector, cycle
	}
	for record := range 40 {
		isUnmount := record%4 == 0
		header, cycle := next()
		binary.BigEndian.PutUint32(header, xfsRecordMagic)
		binary.BigEndian.PutUint32(header[xfsCycleAt:], cycle)
		binary.BigEndian.PutUint32(header[xfsOperationCountAt:], 1)
		body, cycle := next()
		binary.BigEndian.PutUint32(body, cycle)
		if isUnmount {
			body[xfsOperationFlagsAt] = xfsUnmountFlag
		}
		isClean, err := xfsLog{io.NewSectionReader(bytes.NewReader(ring), 0, int64(len(ring)))}.isClean()
		require.NoError(t, err)
		assert.Equal(t, isUnmount, isClean, "record %d", record)
	}
}
