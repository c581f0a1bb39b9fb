// Package disk turns a raw, fixed VHD, qcow2 or VMDK file, which may be compressed, into the partitions of its disk.
package disk

import (
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"path/filepath"

	"github.com/kubeletsvc/packer-plugin-kubelet/internal/target/image/format"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/target/image/unpack"
)

// Disk is the bytes that a guest would see.
type Disk struct {
	*io.SectionReader
	progress func(bytes int64)
	// folder is the only place where the image may name further files.
	folder string
	// opened holds those files.
	opened []io.Closer
}

// File is one file of an image.
type File struct {
	*io.SectionReader
	// Path is where it is on this machine. It is "" inside an archive, and then the file can name no others.
	Path string
}

// Open opens a disk image for reading. progress hears how many bytes each read from the image gave.
func Open(file File, progress func(bytes int64)) (*Disk, error) {
	d := &Disk{progress: progress, folder: filepath.Dir(file.Path)}
	top, err := d.layerOf(file, 0)
	if err != nil {
		return nil, errors.Join(err, d.Close())
	}
	d.SectionReader = io.NewSectionReader(newCache(top, progress), 0, top.size)
	return d, nil
}

// Close closes all but the file that the disk was opened from.
func (d *Disk) Close() error {
	var errs []error
	for _, file := range d.opened {
		errs = append(errs, file.Close())
	}
	return errors.Join(errs...)
}

// layer is the disk that one file shows, with the help of the files that it names.
type layer struct {
	io.ReaderAt
	size int64
	// clusterSize is the least that is worth reading at once, or 0.
	clusterSize int64
}

// layerOf opens a file that has depth files above it.
func (d *Disk) layerOf(file File, depth int) (layer, error) {
	kind, err := format.Of(file)
	switch {
	case err != nil:
		return layer{}, err
	case kind == format.Qcow2:
		return d.openQcow2(file, depth)
	case kind == format.VMDK:
		return openVMDK(file)
	case kind == format.VMDKDescriptor:
		return d.openDescriptor(file)
	case kind.IsCompressed():
		return d.openCompressed(file, depth)
	case kind.Refusal().WayForward == format.Convert:
		return layer{}, kind.Refusal()
	case hasVHDFooter(file, file.Size()):
		return layer{ReaderAt: file, size: file.Size() - sectorSize}, nil
	}
	return layer{ReaderAt: file, size: file.Size()}, nil
}

// openCompressed reads the whole file, because a stream can only be read in order and has its checksum at the end.
func (d *Disk) openCompressed(file File, depth int) (layer, error) {
	stream, err := unpack.Open(file.SectionReader, d.progress)
	if err != nil {
		return layer{}, err
	}
	defer stream.Close()
	if err := checkWorthUnpacking(stream.Holds); err != nil {
		return layer{}, err
	}
	spool := &unpack.Spool{}
	d.opened = append(d.opened, spool)
	if file.SectionReader, err = spool.Keep(stream); err != nil {
		return layer{}, err
	}
	return d.layerOf(file, depth)
}

// checkWorthUnpacking refuses at once what would be refused after minutes of work.
func checkWorthUnpacking(inside format.Format) error {
	switch inside {
	case format.Partitioned, format.Ext4, format.XFS, format.NTFS, format.Qcow2, format.VMDK:
		return nil
	case format.Unknown:
		what := "compressed data that is damaged, or is neither a disk nor a tar file"
		return format.Refusal{What: what, WayForward: format.WhatWorks}
	}
	what := "a compressed file that holds " + string(inside)
	return format.Refusal{What: what, WayForward: "decompress it, and verify what comes out"}
}

// endsEarly is the error for a file whose tables point past its end.
func endsEarly(file File, needed uint64) error {
	return fmt.Errorf("the file has %d bytes, and its tables need at least %d", file.Size(), needed)
}

// readTable fills a structure or a slice of numbers from a file.
func readTable(file File, offset uint64, order binary.ByteOrder, table any) error {
	size := uint64(binary.Size(table))
	if offset > uint64(file.Size()) || size > uint64(file.Size())-offset {
		return endsEarly(file, offset+size)
	}
	return binary.Read(io.NewSectionReader(file, int64(offset), int64(size)), order, table)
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
