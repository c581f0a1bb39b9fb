// Package disk turns a raw, fixed VHD or qcow2 file into the partitions of the disk that it holds.
package disk

import (
	"fmt"
	"io"
	"os"

	"github.com/kubeletsvc/packer-plugin-kubelet/internal/target/image/format"
)

// Disk is the bytes that a guest would see.
type Disk struct {
	*io.SectionReader
	io.Closer
}

// Open opens a disk image for reading. progress hears how many bytes each read from the image gave.
func Open(path string, progress func(bytes int64)) (*Disk, error) {
	top, err := openLayer(path, chain{top: path})
	if err != nil {
		return nil, err
	}
	return &Disk{io.NewSectionReader(newCache(top, progress), 0, top.size), top}, nil
}

// layer is one file of a disk. Only qcow2 can have further layers below it.
type layer struct {
	io.ReaderAt
	io.Closer
	size int64
	// clusterSize is the least that is worth reading at once, or 0.
	clusterSize int64
}

func openLayer(path string, above chain) (layer, error) {
	file, err := os.Open(path)
	if err != nil {
		return layer{}, err
	}
	opened, err := layerOf(file, above)
	if err != nil {
		_ = file.Close()
	}
	return opened, err
}

func layerOf(file *os.File, above chain) (layer, error) {
	kind, err := format.Of(file)
	if err != nil {
		return layer{}, err
	}
	if kind == format.Qcow2 {
		return openQcow2(file, above)
	}
	if refusal := kind.Refusal(); refusal.WayForward == format.Convert {
		return layer{}, refusal
	}
	// Seeking also gives the size of a block device.
	size, err := file.Seek(0, io.SeekEnd)
	if err != nil {
		return layer{}, err
	}
	if hasVHDFooter(file, size) {
		size -= sectorSize
	}
	return layer{ReaderAt: file, Closer: file, size: size}, nil
}

// hasVHDFooter reports whether the file is a fixed VHD, which is a raw disk and one more sector.
func hasVHDFooter(file io.ReaderAt, size int64) bool {
	return hasText(file, size-sectorSize, "conectix")
}

func hasText(content io.ReaderAt, offset int64, text string) bool {
	found := make([]byte, len(text))
	_, err := content.ReadAt(found, offset)
	return err == nil && string(found) == text
}

// readExactly fills the buffer. Its error never wraps io.EOF, which the libraries would take for a proper end.
func (l layer) readExactly(buffer []byte, offset int64) error {
	count, err := l.ReadAt(buffer, offset)
	if count < len(buffer) {
		return fmt.Errorf("reading the disk at byte %d: %s", offset, err) //nolint:errorlint // See above.
	}
	return nil
}
