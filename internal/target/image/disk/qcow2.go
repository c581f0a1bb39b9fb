package disk

import (
	"bufio"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"sync"

	"github.com/klauspost/compress/flate"
	"github.com/klauspost/compress/zstd"
	"github.com/lima-vm/go-qcow2reader/image"
	"github.com/lima-vm/go-qcow2reader/image/qcow2"

	"github.com/kubeletsvc/packer-plugin-kubelet/internal/target/image/format"
)

const (
	// The format allows clusters of 512 bytes to 2 MiB.
	minClusterBits, maxClusterBits = 9, 21
	// These two limits are QEMU's own.
	maxL1Entries       = 4 << 20
	maxBackingNameSize = 1023
	maxBackingFiles    = 16
)

func (d *Disk) openQcow2(file File, depth int) (layer, error) {
	var header qcow2.HeaderFieldsV2
	if err := binary.Read(io.NewSectionReader(file, 0, sectorSize), binary.BigEndian, &header); err != nil {
		return layer{}, fmt.Errorf("the qcow2 header: %w", err)
	}
	if header.ClusterBits < minClusterBits || header.ClusterBits > maxClusterBits ||
		header.L1Size > maxL1Entries || header.BackingFileSize > maxBackingNameSize || int64(header.Size) <= 0 {
		return layer{}, errors.New("the qcow2 header has an impossible size")
	}
	if header.CryptMethod != qcow2.CryptMethodNone {
		return layer{}, format.Refusal{What: "an encrypted qcow2 disk",
			WayForward: "decrypt it with qemu-img convert --object secret,... --image-opts, and verify the copy"}
	}
	// The library would open whatever path the header names, so we check and open the backing file first.
	var backing layer
	if header.BackingFileOffset != 0 {
		var err error
		if backing, err = d.openBacking(file, header, depth); err != nil {
			return layer{}, err
		}
	}
	useFastDecompressors()
	opened, err := qcow2.Open(file, func(duplicate io.ReaderAt, _ image.Type) (image.Image, error) {
		return backingImage{below: backing}, duplicate.(io.Closer).Close()
	})
	if err == nil {
		err = opened.Readable()
	}
	switch {
	case errors.Is(err, qcow2.ErrUnsupportedFeature):
		what := "a qcow2 disk with an external data file or an unknown feature"
		return layer{}, format.Refusal{What: what, WayForward: format.Convert}
	case err != nil:
		return layer{}, err
	}
	var features qcow2.IncompatibleFeatures
	if opened.HeaderFieldsV3 != nil {
		features = opened.IncompatibleFeatures
	}
	if features&(1<<qcow2.IncompatibleFeaturesCorruptBit) != 0 {
		return layer{}, errors.New("QEMU has marked it as corrupt")
	}
	hasSubclusters := features&(1<<qcow2.IncompatibleFeaturesExtendedL2EntriesBit) != 0
	if err := checkQcow2IsWhole(file, header, hasSubclusters); err != nil {
		return layer{}, err
	}
	return layer{ReaderAt: opened, size: opened.Size(), clusterSize: 1 << header.ClusterBits}, nil
}

func (d *Disk) openBacking(file File, header qcow2.HeaderFieldsV2, depth int) (layer, error) {
	name := make([]byte, header.BackingFileSize)
	if _, err := file.ReadAt(name, int64(header.BackingFileOffset)); err != nil {
		return layer{}, fmt.Errorf("the name of the backing file: %w", err)
	}
	if depth == maxBackingFiles {
		what := fmt.Sprintf("a loop of backing files, or more than %d of them", maxBackingFiles)
		return layer{}, format.Refusal{What: what, WayForward: format.Convert}
	}
	backing, err := d.openBeside(file, "backing file", string(name))
	if err != nil {
		return layer{}, err
	}
	return d.layerOf(backing, depth+1)
}

// backingImage is a layer in the form that the library wants. It calls only ReadAt.
type backingImage struct {
	image.Image
	below layer
}

// ReadAt gives io.EOF only past the layer's end, because the library fills what follows an EOF with zeros.
func (b backingImage) ReadAt(buffer []byte, offset int64) (int, error) {
	count := min(int64(len(buffer)), b.below.size-offset)
	if count <= 0 {
		return 0, io.EOF
	}
	if err := b.below.readExactly(buffer[:count], offset); err != nil {
		return 0, err
	}
	return int(count), nil
}

var useFastDecompressors = sync.OnceFunc(func() {
	qcow2.SetDecompressor(qcow2.CompressionTypeZlib, func(compressed io.Reader) (io.ReadCloser, error) {
		return wholeReads{flate.NewReader(bufio.NewReaderSize(compressed, 16<<10))}, nil
	})
	qcow2.SetDecompressor(qcow2.CompressionTypeZstd, func(compressed io.Reader) (io.ReadCloser, error) {
		decoder, err := zstd.NewReader(compressed, zstd.WithDecoderConcurrency(1))
		if err != nil {
			return nil, err
		}
		return wholeReads{decoder.IOReadCloser()}, nil
	})
})

// wholeReads fills each buffer. After a short read, the library would decompress the cluster again from its start.
type wholeReads struct{ io.ReadCloser }

func (w wholeReads) Read(buffer []byte) (int, error) { return io.ReadFull(w.ReadCloser, buffer) }
