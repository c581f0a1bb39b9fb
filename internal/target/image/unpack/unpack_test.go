package unpack

import (
	"bytes"
	"io"
	"math/rand/v2"
	"testing"

	"github.com/klauspost/compress/gzip"
	"github.com/klauspost/compress/zstd"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"github.com/ulikunitz/xz"
)

func TestTheSpoolTakesRoomOnlyForData(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	var spool Spool
	defer spool.Close()
	const islands = 20
	for round := range int64(2) {
		content := make([]byte, 8<<20+100)
		content[len(content)-1] = 1
		for range islands {
			copy(content[random.IntN(len(content)):], "island")
		}
		kept, err := spool.Keep(bytes.NewReader(content))
		require.NoError(t, err)
		require.EqualValues(t, len(content), kept.Size())
		for range 200 {
			start := random.IntN(len(content))
			found := bytes.Repeat([]byte{9}, min(random.IntN(1<<20), len(content)-start))
			_, err := kept.ReadAt(found, int64(start))
			require.NoError(t, err)
			require.True(t, bytes.Equal(content[start:][:len(found)], found), start)
		}
		info, err := spool.file.Stat()
		require.NoError(t, err)
		assert.LessOrEqual(t, info.Size(), (round+1)*(islands+1)*blockSize)
	}
}

func TestAStreamThatIsCutAnywhereIsAnError(t *testing.T) {
	for name, compressor := range map[string]func(io.Writer) (io.WriteCloser, error){
		"gzip": func(w io.Writer) (io.WriteCloser, error) { return gzip.NewWriter(w), nil },
		"xz": func(w io.Writer) (io.WriteCloser, error) {
			return xz.WriterConfig{BlockSize: 100_000, DictCap: 4096}.NewWriter(w)
		},
		"zstd": func(w io.Writer) (io.WriteCloser, error) { return zstd.NewWriter(w, zstd.WithWindowSize(1<<16)) },
	} {
		var packed bytes.Buffer
		writer, err := compressor(&packed)
		require.NoError(t, err)
		_, err = writer.Write(make([]byte, 150_000))
		require.NoError(t, err)
		require.NoError(t, writer.Close())
		for size := range packed.Len() + 1 {
			stream, err := Open(io.NewSectionReader(bytes.NewReader(packed.Bytes()), 0, int64(size)), func(int64) {})
			if err == nil {
				_, err = io.Copy(io.Discard, stream)
				stream.Close()
			}
			assert.Equal(t, size == packed.Len(), err == nil, "%d of %d bytes of %s: %v", size, packed.Len(), name, err)
		}
	}
}
