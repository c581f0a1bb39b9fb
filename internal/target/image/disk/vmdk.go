package disk

import (
	"bufio"
	"cmp"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"math"

	"github.com/klauspost/compress/zlib"

	"github.com/kubeletsvc/packer-plugin-kubelet/internal/target/image/format"
)

// vmdkHeader begins a sparse or stream-optimised VMDK file. Its offsets and sizes count sectors.
type vmdkHeader struct {
	Magic                            [4]byte
	Version, Flags                   uint32
	Capacity, GrainSize              uint64
	DescriptorOffset, DescriptorSize uint64
	GrainsPerTable                   uint32
	_, DirectoryOffset, _            uint64
	_                                uint8
	// LineEnds shows whether the file has been copied as text.
	LineEnds [4]byte
}

const (
	checksLineEnds = 1 << 0
	hasZeroGrains  = 1 << 2
	isCompressed   = 1 << 16
	hasMarkers     = 1 << 17
	// directoryAtEnd marks a file that was written as a stream. A second header near its end has the real offset.
	directoryAtEnd = math.MaxUint64

	maxGrainSectors, maxGrainsPerTable, maxGrainTables = 4096, 512, 1 << 20
)

// grainMarker comes before each compressed grain.
type grainMarker struct {
	// Sector is the grain's place on the disk.
	Sector uint64
	Size   uint32
}

const grainMarkerSize = 12

// sparseVMDK is a file that stores a disk in pieces called grains. A directory lists tables, which list the grains.
type sparseVMDK struct {
	file      File
	header    vmdkHeader
	directory []uint32
}

// openVMDK opens a disk that is all in one file, with its descriptor inside.
func openVMDK(file File) (layer, error) {
	v, err := openSparse(file)
	if err != nil {
		return layer{}, err
	}
	extents, err := parseDescriptor(io.NewSectionReader(file,
		int64(v.header.DescriptorOffset)*sectorSize, int64(v.header.DescriptorSize)*sectorSize))
	if err != nil {
		return layer{}, err
	}
	if len(extents) != 1 {
		return layer{}, format.Refusal{
			What:       "a VMDK file that is damaged or is one piece of a disk",
			WayForward: "set root to the small .vmdk file that lists the pieces",
		}
	}
	return v.layer(), nil
}

func openSparse(file File) (*sparseVMDK, error) {
	header, err := readVMDKHeader(file)
	if err != nil {
		return nil, err
	}
	sectorsPerTable := header.GrainSize * uint64(header.GrainsPerTable)
	isPossible := header.GrainSize <= maxGrainSectors && header.GrainsPerTable <= maxGrainsPerTable &&
		sectorsPerTable > 0 && header.Capacity > 0 && header.Capacity/sectorsPerTable < maxGrainTables
	switch {
	case !isPossible:
		return nil, errors.New("the VMDK header has an impossible size")
	case header.Flags&checksLineEnds != 0 && string(header.LineEnds[:]) != "\n \r\n":
		return nil, errors.New("its line ends have been converted, as by a transfer in text mode")
	case header.Version > 3 || header.Flags&(isCompressed|hasMarkers) == isCompressed:
		return nil, format.Refusal{What: "this variant of VMDK", WayForward: format.Convert}
	}
	v := &sparseVMDK{file: file, header: header, directory: make([]uint32, (header.Capacity-1)/sectorsPerTable+1)}
	if err := readTable(file, header.DirectoryOffset*sectorSize, binary.LittleEndian, v.directory); err != nil {
		return nil, err
	}
	return v, v.checkIsWhole()
}

func readVMDKHeader(file File) (header vmdkHeader, err error) {
	if err := readTable(file, 0, binary.LittleEndian, &header); err != nil || header.DirectoryOffset != directoryAtEnd {
		return header, err
	}
	// The last sector marks the end of the stream.
	err = readTable(file, uint64(max(0, file.Size()-2*sectorSize)), binary.LittleEndian, &header)
	if err == nil && (string(header.Magic[:]) != "KDMV" || header.DirectoryOffset == directoryAtEnd) {
		err = errors.New("the VMDK file lacks its footer")
	}
	return header, err
}

func (v *sparseVMDK) layer() layer {
	size := int64(v.header.Capacity) * sectorSize
	return layer{ReaderAt: v, size: size, clusterSize: int64(v.header.GrainSize) * sectorSize}
}

// checkIsWhole requires that the grain which is stored last lies within the file, whether or not a check reads it.
func (v *sparseVMDK) checkIsWhole() error {
	var lastGrain int64
	var lastSector uint32
	sectors := make([]uint32, v.header.GrainsPerTable)
	for number, table := range v.directory {
		if v.isBlank(table) {
			continue
		}
		if err := readTable(v.file, uint64(table)*sectorSize, binary.LittleEndian, sectors); err != nil {
			return err
		}
		for i, sector := range sectors {
			if sector > lastSector {
				lastSector = sector
				lastGrain = int64(number*len(sectors) + i)
			}
		}
	}
	_, err := v.readGrain(lastGrain)
	return err
}

// isBlank reports whether an entry of the directory or of a table stands for zeros.
func (v *sparseVMDK) isBlank(sector uint32) bool {
	return sector == 0 || sector == 1 && v.header.Flags&hasZeroGrains != 0
}

// ReadAt is for reads within the disk.
func (v *sparseVMDK) ReadAt(buffer []byte, offset int64) (int, error) {
	return readBlocks(buffer, offset, int64(v.header.GrainSize)*sectorSize, v.readGrain)
}

func (v *sparseVMDK) readGrain(number int64) ([]byte, error) {
	position := uint64(number) * v.header.GrainSize
	if position >= v.header.Capacity {
		return nil, errors.New("a table lists a grain past the end of the disk")
	}
	grain := make([]byte, min(v.header.GrainSize, v.header.Capacity-position)*sectorSize)
	sector, err := v.findGrain(uint64(number))
	if err != nil || v.isBlank(sector) {
		return grain, err
	}
	offset := uint64(sector) * sectorSize
	if v.header.Flags&isCompressed == 0 {
		return grain, readTable(v.file, offset, binary.LittleEndian, grain)
	}
	var marker grainMarker
	if err := readTable(v.file, offset, binary.LittleEndian, &marker); err != nil {
		return nil, err
	}
	if marker.Sector != position {
		return nil, fmt.Errorf("grain %d is not where its table says", number)
	}
	packed := io.NewSectionReader(v.file, int64(offset)+grainMarkerSize, int64(marker.Size))
	if err := v.inflate(grain, packed); err != nil {
		return nil, fmt.Errorf("grain %d: %w", number, err)
	}
	return grain, nil
}

// findGrain returns the sector of the file at which a grain is stored.
func (v *sparseVMDK) findGrain(number uint64) (sector uint32, err error) {
	perTable := uint64(v.header.GrainsPerTable)
	if table := v.directory[number/perTable]; !v.isBlank(table) {
		err = readTable(v.file, uint64(table)*sectorSize+number%perTable*4, binary.LittleEndian, &sector)
	}
	return sector, err
}

func (v *sparseVMDK) inflate(grain []byte, packed io.Reader) error {
	unpacked, err := zlib.NewReader(bufio.NewReaderSize(packed, 16<<10))
	if err != nil {
		return err
	}
	if _, err := io.ReadFull(unpacked, grain); err != nil {
		return err
	}
	// The checksum comes after the data, and the disk's last grain may be padded to the full size.
	_, err = io.CopyN(io.Discard, unpacked, int64(v.header.GrainSize)*sectorSize)
	if errors.Is(err, io.EOF) {
		return nil
	}
	return cmp.Or(err, errors.New("it holds too much"))
}
