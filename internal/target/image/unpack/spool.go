package unpack

import (
	"bytes"
	"errors"
	"io"
	"os"
	"slices"

	"github.com/kubeletsvc/packer-plugin-kubelet/internal/target/image/format"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/target/image/scatter"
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
	kept := &scatter.Content{}
	var size int64
	for {
		count, readErr := fill(s.buffer, content)
		if err := s.add(kept, size, s.buffer[:count]); err != nil {
			return nil, noRoom(err)
		}
		size += int64(count)
		if errors.Is(readErr, io.EOF) {
			return io.NewSectionReader(kept, 0, size), nil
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
func (s *Spool) add(kept *scatter.Content, start int64, content []byte) error {
	data := content[:0]
	for block := range slices.Chunk(content, blockSize) {
		if !bytes.Equal(block, zeros[:len(block)]) {
			kept.Add(start, int64(len(block)), s.file, s.size+int64(len(data)))
			data = append(data, block...)
		}
		start += int64(len(block))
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
