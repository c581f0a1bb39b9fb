package disk

import (
	"errors"
	"sync"

	"github.com/lima-vm/go-qcow2reader/lru"
)

const (
	minChunkSize  = 64 << 10
	cacheSize     = 16 << 20
	readAheadSize = 2 << 20
	// maxRead is many times what a verification reads. It ends a reader that a damaged image leads in circles.
	maxRead = 4 << 30
)

// cache reads a layer in whole chunks, because file systems ask for a few bytes at a time and
// a compressed cluster can only be unpacked whole. It is for one goroutine, and for reads within the layer.
type cache struct {
	below     layer
	progress  func(bytes int64)
	chunkSize int64
	chunks    *lru.Cache[int64, []byte]
	totalRead int64
	// next is the chunk after the last ones read, and run is how many chunks in a row came before it.
	next, run int64
}

func newCache(below layer, progress func(bytes int64)) *cache {
	chunkSize := max(minChunkSize, below.clusterSize)
	chunks := lru.New[int64, []byte](int(cacheSize / chunkSize))
	return &cache{below: below, progress: progress, chunkSize: chunkSize, chunks: chunks}
}

func (c *cache) ReadAt(buffer []byte, offset int64) (int, error) {
	return readBlocks(buffer, offset, c.chunkSize, c.chunk)
}

// readBlocks fills a buffer from content that is read in whole blocks, by their numbers.
func readBlocks(buffer []byte, offset, blockSize int64, read func(number int64) ([]byte, error)) (int, error) {
	done := 0
	for done < len(buffer) {
		at := offset + int64(done)
		block, err := read(at / blockSize)
		if err != nil {
			return done, err
		}
		done += copy(buffer[done:], block[at%blockSize:])
	}
	return done, nil
}

// chunk reads further ahead the longer a file is read in order, so that all processors share the unpacking.
func (c *cache) chunk(index int64) ([]byte, error) {
	if chunk, isKnown := c.chunks.Get(index); isKnown {
		return chunk, nil
	}
	if c.totalRead > maxRead {
		return nil, errors.New("its structures lead through more than 4 GiB")
	}
	if index != c.next {
		c.run = 0
	}
	remaining := (c.below.size-1)/c.chunkSize + 1 - index
	count := max(1, min(c.run/2, readAheadSize/c.chunkSize, remaining))
	var ahead sync.WaitGroup
	for later := index + 1; later < index+count; later++ {
		ahead.Go(func() { _, _ = c.load(later) }) // A failure shows again if the chunk is ever needed.
	}
	chunk, err := c.load(index)
	ahead.Wait()
	c.next = index + count
	c.run += count
	c.totalRead += count * c.chunkSize
	c.progress(count * c.chunkSize)
	return chunk, err
}

func (c *cache) load(index int64) ([]byte, error) {
	offset := index * c.chunkSize
	chunk := make([]byte, min(c.chunkSize, c.below.size-offset))
	if err := c.below.readExactly(chunk, offset); err != nil {
		return nil, err
	}
	c.chunks.Add(index, chunk)
	return chunk, nil
}
