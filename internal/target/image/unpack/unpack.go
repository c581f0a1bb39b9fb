// Package unpack reads gzip, bzip2, xz and zstd, and keeps what comes out so that it can be read out of order.
package unpack

import (
	"bufio"
	"bytes"
	"compress/bzip2"
	"errors"
	"io"

	"github.com/klauspost/compress/gzip"
	"github.com/klauspost/compress/zstd"
	"github.com/ulikunitz/xz"

	"github.com/kubeletsvc/packer-plugin-kubelet/internal/target/image/format"
)

const (
	bufferSize = 256 << 10
	// maxUnpacked ends a small file that unpacks without end.
	maxUnpacked = 128 << 30
	// maxWindow is how much of a zstd stream's past we hold in memory.
	maxWindow = 512 << 20
)

// Stream is one pass through a compressed file. Its checksum is checked when it has been read to its end.
type Stream struct {
	// Holds is the format of what comes out.
	Holds    format.Format
	unpacked *bufio.Reader
	progress func(bytes int64)
	total    int64
	close    func()
}

// Open starts at the beginning of a file. progress hears how many bytes each read gave.
func Open(file *io.SectionReader, progress func(bytes int64)) (*Stream, error) {
	compression, err := format.Of(file)
	if err != nil {
		return nil, err
	}
	s := &Stream{progress: progress, close: func() {}}
	unpacked, err := s.decompress(compression, file)
	if err != nil {
		return nil, err
	}
	s.unpacked = bufio.NewReaderSize(unpacked, bufferSize)
	head, err := s.unpacked.Peek(format.HeadSize)
	if err != nil && !errors.Is(err, io.EOF) {
		s.Close()
		return nil, nameLimit(err)
	}
	s.Holds = format.OfHead(head)
	return s, nil
}

func (s *Stream) decompress(compression format.Format, file *io.SectionReader) (io.Reader, error) {
	packed := bufio.NewReaderSize(io.NewSectionReader(file, 0, file.Size()), bufferSize)
	head, _ := packed.Peek(zstd.HeaderMaxSize) // The decompressor reports a file that is too short.
	switch compression {
	case format.Gzip:
		return gzip.NewReader(packed)
	case format.Bzip2:
		return bzip2.NewReader(packed), nil
	case format.XZ:
		const blockFlagsAt, moreFiltersMask = 13, 0b11
		if len(head) > blockFlagsAt && head[blockFlagsAt]&moreFiltersMask != 0 {
			return nil, format.Refusal{What: "xz data with a filter such as --x86", WayForward: decompressIt("xz -d")}
		}
		if !hasXZFooter(file) {
			return nil, errors.New("the xz data lacks its end")
		}
		return xz.NewReader(packed)
	case format.Zstd:
		// With little memory the library moves its whole window for each block, so that is kept for the largest ones.
		var frame zstd.Header
		isLarge := frame.Decode(head) != nil || frame.SingleSegment || frame.WindowSize > maxWindow/2
		decoder, err := zstd.NewReader(packed, zstd.WithDecoderMaxWindow(maxWindow), zstd.WithDecoderLowmem(isLarge))
		if err == nil {
			s.close = decoder.Close
		}
		return decoder, err
	}
	return nil, compression.Refusal()
}

// hasXZFooter is needed because the library takes a file that stops between two blocks for a whole one.
func hasXZFooter(file *io.SectionReader) bool {
	tail := make([]byte, min(file.Size(), bufferSize))
	_, err := file.ReadAt(tail, file.Size()-int64(len(tail)))
	return err == nil && bytes.HasSuffix(bytes.TrimRight(tail, "\x00"), []byte("YZ"))
}

func decompressIt(command string) string {
	return "decompress it with " + command + ", and verify what comes out"
}

// nameLimit keeps a sound file that is too much for us from being called damaged.
func nameLimit(err error) error {
	if errors.Is(err, zstd.ErrWindowSizeExceeded) || errors.Is(err, zstd.ErrDecoderSizeExceeded) {
		const what = "zstd data with a window of more than 512 MiB"
		return format.Refusal{What: what, WayForward: decompressIt("zstd -d --long=31")}
	}
	return err
}

func (s *Stream) Read(buffer []byte) (int, error) {
	if s.total > maxUnpacked {
		return 0, format.Refusal{What: "more than 128 GiB of compressed data", WayForward: "decompress it first"}
	}
	count, err := s.unpacked.Read(buffer)
	s.total += int64(count)
	s.progress(int64(count))
	return count, nameLimit(err)
}

// Close frees the decompressor.
func (s *Stream) Close() { s.close() }
