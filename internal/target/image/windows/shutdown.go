package windows

import (
	"encoding/binary"
	"io"

	ntfs "www.velocidex.com/golang/go-ntfs/parser"

	"github.com/kubeletsvc/packer-plugin-kubelet/internal/target"
)

// findBlindSpots looks for the two signs that Windows did not dismount the volume.
func (v *volume) findBlindSpots() ([]target.BlindSpot, error) {
	isDirty, err := v.isMarkedDirty()
	if err != nil {
		return nil, err
	}
	isOpen, err := v.hasOpenJournal()
	if err != nil {
		return nil, err
	}
	spot := target.BlindSpot{File: `C:\`, Fix: shutDownFix}
	switch {
	case isDirty:
		spot.Reason = "The NTFS volume is marked dirty, so chkdsk may change it at boot."
	case isOpen:
		spot.Reason = "The NTFS volume was not shut down cleanly, and its journal has not been replayed."
	default:
		return nil, nil
	}
	return []target.BlindSpot{spot}, nil
}

func (v *volume) isMarkedDirty() (bool, error) {
	const (
		flagsOffset = 10
		dirtyFlag   = 0x01
	)
	file, err := v.record(volumeRecord)
	if err != nil {
		return false, err
	}
	information, err := v.readAttribute(file, volumeInformationAttribute, "")
	if err != nil {
		return false, err
	}
	if len(information) <= flagsOffset {
		return false, damagedVolume("its own description is cut short")
	}
	return information[flagsOffset]&dirtyFlag != 0, nil
}

// hasOpenJournal reads the two restart pages that begin $LogFile. The later one says how the volume was left.
func (v *volume) hasOpenJournal() (bool, error) {
	const pageSize = 4096
	file, err := v.record(journalRecord)
	if err != nil {
		return false, err
	}
	journal, err := v.stream(file, ntfs.ATTR_TYPE_DATA, "")
	if err != nil {
		return false, err
	}
	pages := make([]byte, 2*pageSize)
	if _, err := io.ReadFull(journal, pages); err != nil {
		return false, damagedVolume("its journal cannot be read")
	}
	first := parseRestartPage(pages[:pageSize])
	second := parseRestartPage(pages[pageSize:])
	if second.sequence > first.sequence {
		return second.isOpen, nil
	}
	return first.isOpen, nil
}

type restartPage struct {
	sequence uint64
	isOpen   bool
}

// parseRestartPage returns the zero value for the blank page that formatting leaves.
func parseRestartPage(page []byte) restartPage {
	const (
		// These are offsets in the page.
		areaOffset   = 24
		majorVersion = 28
		// These are offsets in its restart area.
		firstClient = 12
		flags       = 14
		areaSize    = 16

		noClient  = 0xFFFF
		cleanFlag = 0x02
	)
	if signature := string(page[:4]); signature != "RSTR" && signature != "CHKD" {
		return restartPage{}
	}
	start := int(binary.LittleEndian.Uint16(page[areaOffset:]))
	if start+areaSize > len(page) {
		return restartPage{isOpen: true}
	}
	area := page[start:]
	isInUse := binary.LittleEndian.Uint16(area[firstClient:]) != noClient && area[flags]&cleanFlag == 0
	// Since Windows 8 a mounted volume's journal has version 2, and only a full dismount turns it back to 1.
	isMounted := binary.LittleEndian.Uint16(page[majorVersion:]) >= 2
	return restartPage{sequence: binary.LittleEndian.Uint64(area), isOpen: isInUse || isMounted}
}
