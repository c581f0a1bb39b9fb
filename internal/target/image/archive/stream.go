package archive

import (
	"archive/tar"
	"bufio"
	"bytes"
	"compress/bzip2"
	"errors"
	"io"
	"math"

	"github.com/klauspost/compress/gzip"
	"github.com/klauspost/compress/zstd"
	"github.com/ulikunitz/xz"

	"github.com/kubeletsvc/packer-plugin-kubelet/internal/target/image/format"
)

const (
	bufferSize = 256 << 10
	// maxUnpacked ends a small file that unpacks without end.
	maxUnpacked = 128 << 30
)

// stream is one pass through a tar file.
type stream struct {
	tar   *tar.Reader
	file  *io.SectionReader
	input *meter
	close func()
}

func (a *Archive) openStream() (*stream, error) {
	s := &stream{file: io.NewSectionReader(a.file, 0, math.MaxInt64), close: func() {}}
	s.input = &meter{Reader: s.file, progress: a.progress}
	if a.compression == format.Tar {
		// With Seek, the reader skips the contents of files.
		s.tar = tar.NewReader(struct {
			io.Reader
			io.Seeker
		}{s.input, s.file})
		return s, nil
	}
	unpacked, err := s.decompress(a.compression)
	if err != nil {
		return nil, err
	}
	buffered := bufio.NewReaderSize(unpacked, bufferSize)
	if err := requireTar(buffered); err != nil {
		s.close()
		return nil, err
	}
	s.input.Reader = buffered
	s.tar = tar.NewReader(s.input)
	return s, nil
}

func (s *stream) decompress(compression format.Format) (io.Reader, error) {
	packed := bufio.NewReaderSize(s.file, bufferSize)
	switch compression {
	case format.Gzip:
		return gzip.NewReader(packed)
	case format.Bzip2:
		return bzip2.NewReader(packed), nil
	case format.XZ:
		return xz.NewReader(packed)
	case format.Zstd:
		decoder, err := zstd.NewReader(packed)
		if err == nil {
			s.close = decoder.Close
		}
		return decoder, err
	}
	return nil, compression.Refusal()
}

func requireTar(unpacked *bufio.Reader) error {
	head, err := unpacked.Peek(format.HeadSize)
	if err != nil && !errors.Is(err, io.EOF) {
		return err
	}
	switch inside := format.OfHead(head); inside {
	case format.Tar:
		return nil
	case format.Unknown:
		return format.Refusal{What: "compressed data that is damaged or is no tar file", WayForward: format.WhatWorks}
	default:
		return format.Refusal{
			What:       "a compressed file that holds " + string(inside),
			WayForward: "decompress it, and verify what comes out",
		}
	}
}

// next returns the next header. It returns nil at the end, and with an error.
func (s *stream) next() (*tar.Header, error) {
	header, err := s.tar.Next()
	if !errors.Is(err, io.EOF) {
		return header, err
	}
	// The library accepts a tar file that stops between two members, but the files after that point would seem absent.
	if s.input.ranOut {
		return nil, errors.New("the tar file lacks its end")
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
	total    int64
	ranOut   bool
}

func (m *meter) Read(buffer []byte) (int, error) {
	if m.total > maxUnpacked {
		return 0, format.Refusal{What: "more than 128 GiB", WayForward: unpackIt}
	}
	count, err := m.Reader.Read(buffer)
	m.total += int64(count)
	m.ranOut = count == 0 && err != nil
	m.progress(int64(count))
	return count, err
}
