package archive

import (
	"archive/tar"
	"bytes"
	"errors"
	"io"

	"github.com/kubeletsvc/packer-plugin-kubelet/internal/target/image/format"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/target/image/unpack"
)

const bufferSize = 256 << 10

// stream is one pass through a tar file.
type stream struct {
	tar   *tar.Reader
	file  *io.SectionReader
	input *meter
	close func()
}

func (a *Archive) openStream() (*stream, error) {
	s := &stream{file: io.NewSectionReader(a.file, 0, a.file.Size()), close: func() {}}
	if a.compression == format.Tar {
		s.input = &meter{Reader: s.file, progress: a.progress}
		// With Seek, the reader skips the contents of files.
		s.tar = tar.NewReader(struct {
			io.Reader
			io.Seeker
		}{s.input, s.file})
		return s, nil
	}
	unpacked, err := unpack.Open(s.file, func(int64) {})
	if err != nil {
		return nil, err
	}
	s.close = unpacked.Close
	s.input = &meter{Reader: unpacked, progress: a.progress}
	s.tar = tar.NewReader(s.input)
	return s, nil
}

var errNoEnd = errors.New("the tar file lacks its end")

// next returns the next header. It returns nil at the end, and with an error.
func (s *stream) next() (*tar.Header, error) {
	header, err := s.tar.Next()
	if !errors.Is(err, io.EOF) {
		return header, err
	}
	// The library accepts a tar file that stops between two members, but the files after that point would seem absent.
	if s.input.ranOut {
		return nil, errNoEnd
	}
	return nil, s.checkRest()
}

// checkRest reads to the end, where a compressed stream has its checksum. Only padding may follow a tar file.
func (s *stream) checkRest() error {
	rest := make([]byte, bufferSize)
	for {
		count, err := s.input.Read(rest)
		if bytes.Count(rest[:count], []byte{0}) != count {
			return errors.New("the tar file goes on after its end")
		}
		if errors.Is(err, io.EOF) {
			return nil
		}
		if err != nil {
			return err
		}
	}
}

// offset is where the current member's content begins in a plain tar file.
func (s *stream) offset() int64 {
	offset, _ := s.file.Seek(0, io.SeekCurrent) // This cannot fail on a SectionReader.
	return offset
}

// meter watches the bytes that go to the tar reader.
type meter struct {
	io.Reader
	progress func(bytes int64)
	ranOut   bool
}

func (m *meter) Read(buffer []byte) (int, error) {
	count, err := m.Reader.Read(buffer)
	m.ranOut = count == 0 && err != nil
	m.progress(int64(count))
	return count, err
}
