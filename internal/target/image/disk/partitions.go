package disk

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"io/fs"

	"github.com/diskfs/go-diskfs/partition/gpt"
	"github.com/diskfs/go-diskfs/partition/mbr"

	"github.com/kubeletsvc/packer-plugin-kubelet/internal/target/image/format"
)

const (
	sectorSize      = 512
	largeSectorSize = 4096
	// Linux numbers the logical partitions of an MBR disk from 5, and knows no more than 256 partitions.
	firstLogical, maxPartitions = 5, 256
)

// Partition is one part of a disk.
type Partition struct {
	*io.SectionReader
	// Number is the 2 of /dev/sda2. It is 0 where the disk has no partition table, and this is all of it.
	Number int
	// UUID and Label are what fstab calls PARTUUID and PARTLABEL.
	UUID, Label string
	// LaterDisk names the disk that it is on, if that is not the image's first.
	LaterDisk string
}

func (p Partition) String() string {
	switch {
	case p.Number == 0:
		return cmp.Or(p.LaterDisk, "the disk")
	case p.LaterDisk != "":
		return fmt.Sprintf("partition %d of %s", p.Number, p.LaterDisk)
	}
	return fmt.Sprint("partition ", p.Number)
}

// Partitions reads the GPT or MBR table.
func (d *Disk) Partitions() ([]Partition, error) {
	kind, err := format.Of(d)
	if err != nil {
		return nil, err
	}
	if kind != format.Partitioned {
		return []Partition{{SectionReader: d.SectionReader}}, nil
	}
	table, err := mbr.Read(d.from(0), sectorSize, sectorSize)
	if err != nil {
		return nil, fmt.Errorf("the partition table: %w", err)
	}
	for _, entry := range table.Partitions {
		if entry.Type == mbr.GPTProtective {
			return d.gptPartitions()
		}
	}
	return d.mbrPartitions(table)
}

func (d *Disk) gptPartitions() ([]Partition, error) {
	sector := sectorSize
	if !hasText(d, sectorSize, "EFI PART") && hasText(d, largeSectorSize, "EFI PART") {
		sector = largeSectorSize
	}
	table, err := gpt.Read(d.from(0), sector, sector)
	if err != nil {
		return nil, fmt.Errorf("the partition table: %w", err)
	}
	// Linux takes a table for invalid if it describes a larger disk, even where the partitions would fit.
	if table.LastDataSector() >= uint64(d.Size()/int64(sector)) {
		return nil, errors.New("the partition table is for a larger disk")
	}
	var partitions []Partition
	for _, entry := range table.Partitions {
		partition := Partition{Number: entry.Index, UUID: entry.GUID, Label: entry.Name}
		start := int64(entry.Start) * int64(sector)
		size := int64(entry.End-entry.Start+1) * int64(sector)
		if err := d.place(&partition, start, size); err != nil {
			return nil, err
		}
		partitions = append(partitions, partition)
	}
	return partitions, nil
}

func (d *Disk) mbrPartitions(table *mbr.Table) ([]Partition, error) {
	var entries []*mbr.Partition
	for _, entry := range table.Partitions {
		if isExtended(entry) {
			logical, err := d.logicalEntries(entry.Start)
			if err != nil {
				return nil, err
			}
			entries = append(entries, logical...)
		} else if entry.Size > 0 {
			entries = append(entries, entry)
		}
	}
	partitions := make([]Partition, len(entries))
	for i, entry := range entries {
		partitions[i] = Partition{Number: entry.Index, UUID: fmt.Sprintf("%08s-%02x", table.UUID(), entry.Index)}
		if err := d.place(&partitions[i], int64(entry.Start)*sectorSize, int64(entry.Size)*sectorSize); err != nil {
			return nil, err
		}
	}
	return partitions, nil
}

func isExtended(entry *mbr.Partition) bool {
	return entry.Type == mbr.ExtendedCHS || entry.Type == mbr.ExtendedLBA || entry.Type == mbr.LinuxExtended
}

// logicalEntries follows the tables in an extended partition. Each has one partition and a link to the next table.
func (d *Disk) logicalEntries(extendedStart uint32) ([]*mbr.Partition, error) {
	var entries []*mbr.Partition
	tableStart := extendedStart
	for range maxPartitions {
		table, err := mbr.Read(d.from(int64(tableStart)*sectorSize), sectorSize, sectorSize)
		if err != nil {
			return nil, fmt.Errorf("the table of a logical partition: %w", err)
		}
		entry, link := table.Partitions[0], table.Partitions[1]
		if entry.Size > 0 {
			entry.Index = firstLogical + len(entries)
			entry.Start += tableStart
			entries = append(entries, entry)
		}
		if !isExtended(link) {
			return entries, nil
		}
		tableStart = extendedStart + link.Start
	}
	return nil, errors.New("the tables of the logical partitions form a loop")
}

func (d *Disk) place(partition *Partition, start, size int64) error {
	if start < 0 || size < 0 || size > d.Size()-start {
		return fmt.Errorf("%s ends after the disk does", partition)
	}
	partition.SectionReader = io.NewSectionReader(d, start, size)
	return nil
}

func (d *Disk) from(offset int64) tableFile {
	return tableFile{io.NewSectionReader(d, offset, max(0, d.Size()-offset))}
}

// tableFile is a disk in the form that the library wants. It has no means to write.
type tableFile struct{ *io.SectionReader }

func (tableFile) Stat() (fs.FileInfo, error) { return nil, errors.ErrUnsupported }
func (tableFile) Close() error               { return nil }
