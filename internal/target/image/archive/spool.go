package archive

import (
	"errors"
	"io"
	"io/fs"
	"os"

	"github.com/kubeletsvc/packer-plugin-kubelet/internal/target/image/format"
)

const maxSpoolSize = 8 << 30

// spool is a temporary file for members of a compressed stream, in which nothing can be read out of order.
type spool struct {
	file   *os.File
	size   int64
	buffer []byte
}

func (s *spool) keep(content io.Reader, size int64) (*io.SectionReader, error) {
	if size > maxSpoolSize-s.size {
		return nil, format.Refusal{What: "more than 8 GiB of programs and small files", WayForward: unpackIt}
	}
	if s.file == nil {
		file, err := os.CreateTemp("", "kubeletsvc-")
		if err != nil {
			return nil, noRoom(err)
		}
		// Without a name the file goes away even if we are killed. Windows refuses this until it is closed.
		_ = os.Remove(file.Name())
		s.file = file
		s.buffer = make([]byte, bufferSize)
	}
	start := s.size
	_, err := io.CopyBuffer(io.NewOffsetWriter(s.file, start), content, s.buffer)
	if failed, isPathError := errors.AsType[*fs.PathError](err); isPathError && failed.Path == s.file.Name() {
		return nil, noRoom(err)
	}
	if err != nil {
		return nil, err
	}
	s.size += size
	return io.NewSectionReader(s.file, start, size), nil
}

func noRoom(err error) error {
	return format.Refusal{
		What:       "it without a temporary file (" + err.Error() + ")",
		WayForward: "set TMPDIR to a folder with room, or decompress it first",
	}
}

func (s *spool) close() error {
	if s.file == nil {
		return nil
	}
	defer os.Remove(s.file.Name())
	return s.file.Close()
}
