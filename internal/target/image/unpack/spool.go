package unpack

import (
	"bytes"
	"errors"
	"io"
	"os"
	"slices"
	"sort"

	"github.com/kubeletsvc/packer-plugin-kubelet/internal/target/image/format"
)

// blockSize is that of the usual file systems, whose unused blocks hold zeros.
const blockSize = 4 << 10

var zeros [blockSize]byte

// Spool is a temporary file for what comes out of a compressed stream, in which nothing can be read out of order.
// It leaves out blocks of zeros itself, because not every file system would. The zero value is ready to use.
type Spool struct {
	file   *os.File
	size   int64
	buffer []byte
}

// Keep reads content to its end, and returns it in a form that can be read in any order.
func (s *Spool) Keep(content io.Reader) (*io.SectionReader, error) {
	if err := s.create(); err != nil {
		return nil, noRoom(err)
	}
	kept := &sparse{file: s.file}
	for {
		count, readErr := fill(s.buffer, content)
		if err := s.add(kept, s.buffer[:count]); err != nil {
			return nil, noRoom(err)
		}
		if errors.Is(readErr, io.EOF) {
			return io.NewSectionReader(kept, 0, kept.size), nil
		}
		if readErr != nil {
			return nil, readErr
		}
	}
}

// fill is like io.ReadFull, which would give a stream that ends properly the same error as one that is cut short.
func fill(buffer []byte, content io.Reader) (count int, err error) {
	for count < len(buffer) && err == nil {
		var more int
		more, err = content.Read(buffer[count:])
		count += more
	}
	return count, err
}

func (s *Spool) create() (err error) {
	if s.file != nil {
		return nil
	}
	if s.file, err = os.CreateTemp("", "kubeletsvc-"); err != nil {
		return err
	}
	// Without a name the file goes away even if we are killed. Windows refuses this until it is closed.
	_ = os.Remove(s.file.Name())
	s.buffer = make([]byte, bufferSize)
	return nil
}

// add appends the blocks that hold data to the file. It gathers them at the start of content, to write them at once.
func (s *Spool) add(kept *sparse, content []byte) error {
	data := content[:0]
	for block := range slices.Chunk(content, blockSize) {
		if !bytes.Equal(block, zeros[:len(block)]) {
			kept.note(run{start: kept.size, size: int64(len(block)), storedAt: s.size + int64(len(data))})
			data = append(data, block...)
		}
		kept.size += int64(len(block))
	}
	_, err := s.file.WriteAt(data, s.size)
	s.size += int64(len(data))
	return err
}

func noRoom(err error) error {
	return format.Refusal{
		What:       "it without a temporary file (" + err.Error() + ")",
		WayForward: "set TMPDIR to a folder with room, or decompress it first",
	}
}

// Close removes the temporary file, if there is one.
func (s *Spool) Close() error {
	if s.file == nil {
		return nil
	}
	defer os.Remove(s.file.Name())
	return s.file.Close()
}

// sparse is one stream in a spool. What lies between its runs is zeros.
type sparse struct {
	file *os.File
	size int64
	runs []run
}

// run is a stretch of a stream that holds data.
type run struct{ start, size, storedAt int64 }

func (r run) end() int64 { return r.start + r.size }

func (s *sparse) note(added run) {
	if last := len(s.runs) - 1; last >= 0 && s.runs[last].end() == added.start {
		s.runs[last].size += added.size
		return
	}
	s.runs = append(s.runs, added)
}

func (s *sparse) ReadAt(buffer []byte, offset int64) (int, error) {
	clear(buffer)
	end := offset + int64(len(buffer))
	first := sort.Search(len(s.runs), func(i int) bool { return s.runs[i].end() > offset })
	for _, r := range s.runs[first:] {
		if r.start >= end {
			break
		}
		from, to := max(r.start, offset), min(r.end(), end)
		if _, err := s.file.ReadAt(buffer[from-offset:to-offset], r.storedAt+from-r.start); err != nil {
			return 0, err
		}
	}
	return len(buffer), nil
}
