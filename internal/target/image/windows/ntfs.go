package windows

import (
	"fmt"
	"io"
	"io/fs"
	"slices"
	"strings"
	"syscall"

	ntfs "www.velocidex.com/golang/go-ntfs/parser"

	"github.com/kubeletsvc/packer-plugin-kubelet/internal/target"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/target/image/format"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/target/tree"
)

// The files that every volume has, by their number in the master file table.
const (
	journalRecord = 2
	volumeRecord  = 3
	rootRecord    = 5
)

// The types of attribute that the library has no names for.
const (
	volumeInformationAttribute = 0x70
	bitmapAttribute            = 0xB0
	reparsePointAttribute      = 0xC0
)

// The flags of a file.
const (
	hasReparsePoint = 0x400
	isEncrypted     = 0x4000
	isFolder        = 0x10000000
)

const uncompact = "run compact /u /exe on this file in its build, or verify the booted guest"

// volume is the Source for an NTFS file system. Names match without regard to case, and short names match too.
type volume struct {
	context *ntfs.NTFSContext
	// blindSpots say why the volume may not be what Windows will make of it.
	blindSpots []target.BlindSpot
	// listings remembers folders by their record, because the library reads a whole index to find one name.
	listings map[int64][]indexEntry
}

func damagedVolume(format string, args ...any) error {
	return fmt.Errorf("the NTFS volume is damaged (%s); run chkdsk in the guest, or copy the image again",
		fmt.Sprintf(format, args...))
}

// NTFS returns the files of the NTFS volume in a partition of the given size. Pass the result to Open as it is,
// because it also tells Open whether the volume was shut down cleanly.
func NTFS(partition io.ReaderAt, size int64) (source tree.Source, err error) {
	defer catchPanic(&err, damagedVolume)
	context, err := ntfs.GetNTFSContext(io.NewSectionReader(partition, 0, size), 0)
	if err != nil {
		return nil, damagedVolume("%v", err)
	}
	// The library calls the number of sectors the volume's size.
	if context.Boot.VolumeSize() > size/int64(context.Boot.Sector_size()) {
		return nil, damagedVolume("it is larger than its partition, which may have been cut short")
	}
	v := &volume{context: context, listings: map[int64][]indexEntry{}}
	if v.blindSpots, err = v.findBlindSpots(); err != nil {
		return nil, err
	}
	if _, err := v.ReadDir("/"); err != nil {
		return nil, err
	}
	return v, nil
}

func (v *volume) Lstat(name string) (info tree.Info, err error) {
	defer catchPanic(&err, damagedVolume)
	file, err := v.find(name)
	if err != nil {
		return info, err
	}
	info.ModTime = file.standard.File_altered_time().Time
	point, err := v.reparsePoint(file)
	switch {
	case err != nil:
		return info, err
	case point.link != "":
		info.Mode = fs.ModeSymlink | 0o777
		info.Link = point.link
	case file.isFolder():
		info.Mode = fs.ModeDir | 0o755
	default:
		data := file.attribute(ntfs.ATTR_TYPE_DATA, "")
		if data == nil || data.DataSize() < 0 {
			return info, damagedVolume("%s has no data", name)
		}
		info.Mode = 0o755
		info.Size = data.DataSize()
	}
	return info, nil
}

func (v *volume) Open(name string) (opened tree.File, err error) {
	defer catchPanic(&err, damagedVolume)
	file, err := v.find(name)
	if err != nil {
		return nil, err
	}
	point, err := v.reparsePoint(file)
	switch {
	case err != nil:
		return nil, err
	case point.tag != 0:
		// The file's own data is then a hole of the right size, which must not pass for its content.
		return nil, point.whyUnreadable()
	case file.standard.Flags().Value&isEncrypted != 0:
		return nil, format.Refusal{What: "what is encrypted with EFS", WayForward: "run cipher /d on this file in its build"}
	}
	data, err := v.stream(file, ntfs.ATTR_TYPE_DATA, "")
	if err != nil {
		return nil, err
	}
	return tree.FileOf(data), nil
}

func (v *volume) ReadDir(name string) (entries []tree.Entry, err error) {
	defer catchPanic(&err, damagedVolume)
	folder, err := v.find(name)
	if err != nil {
		return nil, err
	}
	listing, err := v.list(folder)
	if err != nil {
		return nil, err
	}
	for _, entry := range listing {
		if !entry.isHidden() {
			entries = append(entries, tree.Entry{Name: entry.name, Type: entry.kind})
		}
	}
	return entries, nil
}

// record is one file or folder in the master file table.
type record struct {
	*ntfs.MFT_ENTRY
	number     int64
	attributes []*ntfs.NTFS_ATTRIBUTE
	standard   *ntfs.STANDARD_INFORMATION
}

func (r record) isFolder() bool { return r.Flags().IsSet("DIRECTORY") }

// attribute returns the first piece of an attribute, or nil.
func (r record) attribute(kind uint64, name string) *ntfs.NTFS_ATTRIBUTE {
	for _, attribute := range r.attributes {
		isFirst := attribute.IsResident() || attribute.Runlist_vcn_start() == 0
		if attribute.Type().Value == kind && attribute.Name() == name && isFirst {
			return attribute
		}
	}
	return nil
}

func (v *volume) record(number int64) (record, error) {
	entry, err := v.context.GetMFT(number)
	if err != nil {
		return record{}, damagedVolume("record %d: %v", number, err)
	}
	if !entry.Magic().IsValid() || !entry.Flags().IsSet("ALLOCATED") {
		return record{}, damagedVolume("record %d is not in use", number)
	}
	r := record{MFT_ENTRY: entry, number: number, attributes: entry.EnumerateAttributes(v.context)}
	standard := r.attribute(ntfs.ATTR_TYPE_STANDARD_INFORMATION, "")
	if standard == nil || !standard.IsResident() {
		return record{}, damagedVolume("record %d has lost its attributes", number)
	}
	r.standard = v.context.Profile.STANDARD_INFORMATION(standard.Data(v.context), 0)
	return r, nil
}

func (v *volume) find(name string) (record, error) {
	current, err := v.record(rootRecord)
	if err != nil {
		return record{}, err
	}
	for part := range strings.FieldsFuncSeq(name, func(c rune) bool { return c == '/' }) {
		if current, err = v.child(current, part); err != nil {
			return record{}, err
		}
	}
	return current, nil
}

func (v *volume) child(folder record, name string) (record, error) {
	listing, err := v.list(folder)
	if err != nil {
		return record{}, err
	}
	at := slices.IndexFunc(listing, func(entry indexEntry) bool { return entry.name == name })
	if at < 0 {
		at = slices.IndexFunc(listing, func(entry indexEntry) bool { return strings.EqualFold(entry.name, name) })
	}
	if at < 0 {
		return record{}, fs.ErrNotExist
	}
	found, err := v.record(listing[at].record)
	switch {
	case err != nil:
		return record{}, err
	case found.Sequence_value() != listing[at].sequence:
		return record{}, damagedVolume("the record of %s now belongs to another file", name)
	case found.isFolder() != listing[at].isFolder:
		return record{}, damagedVolume("%s is both a file and a folder", name)
	}
	return found, nil
}

func (v *volume) list(folder record) ([]indexEntry, error) {
	if !folder.isFolder() && folder.number != rootRecord {
		return nil, syscall.ENOTDIR
	}
	if listing, isKnown := v.listings[folder.number]; isKnown {
		return listing, nil
	}
	listing, err := v.readIndex(folder)
	if err == nil {
		v.listings[folder.number] = listing
	}
	return listing, err
}

// stream returns the whole content of an attribute.
func (v *volume) stream(file record, kind uint64, name string) (*io.SectionReader, error) {
	// Windows compresses 2^4 clusters at a time. The library never returns from some other sizes.
	const compressionUnit = 4
	first := file.attribute(kind, name)
	if first == nil || first.DataSize() < 0 {
		return nil, damagedVolume("record %d lacks its attribute %#x", file.number, kind)
	}
	isCompressed := !first.IsResident() && ntfs.IsCompressed(first.Flags())
	if isCompressed && first.Compression_unit_size() != compressionUnit {
		return nil, damagedVolume("record %d has an impossible compression", file.number)
	}
	data, err := ntfs.OpenStream(v.context, file.MFT_ENTRY, kind, ntfs.WILDCARD_STREAM_ID, name)
	if err != nil {
		return nil, damagedVolume("record %d: %v", file.number, err)
	}
	content := io.NewSectionReader(strictReader{data}, 0, first.DataSize())
	if first.IsResident() || first.Initialized_size() == 0 {
		return content, nil
	}
	// The library drops the pieces of a file that it cannot place, and the rest moves up. The end is then missing.
	_, err = content.ReadAt(make([]byte, 1), int64(first.Initialized_size()-1))
	if err != nil && isCompressed {
		return nil, format.Refusal{What: "this kind of NTFS compression", WayForward: uncompact}
	}
	if err != nil {
		return nil, damagedVolume("the end of record %d is missing", file.number)
	}
	return content, nil
}

// readAttribute returns a small attribute's content.
func (v *volume) readAttribute(file record, kind uint64, name string) ([]byte, error) {
	const limit = 1 << 20
	content, err := v.stream(file, kind, name)
	if err != nil {
		return nil, err
	}
	return io.ReadAll(io.LimitReader(content, limit))
}

// strictReader is asked only for bytes that should exist. The library may return fewer without an error.
type strictReader struct{ io.ReaderAt }

func (r strictReader) ReadAt(buffer []byte, offset int64) (count int, err error) {
	defer catchPanic(&err, damagedVolume)
	count, err = r.ReaderAt.ReadAt(buffer, offset)
	switch {
	case count == len(buffer):
		return count, nil
	case err == nil || err == io.EOF:
		return count, damagedVolume("a file is shorter than its size")
	}
	return count, err
}
