package windows

import (
	"io"
	"io/fs"

	ntfs "www.velocidex.com/golang/go-ntfs/parser"
)

// The library's own listing is made for forensics: it includes the blocks of an index that are no longer in use, and
// passes over those that are damaged. A deleted file would seem present, and a present one missing. So this file
// chooses the blocks, has the library parse them, and checks that they add up.

const (
	indexName = "$I30"
	// Windows makes blocks of this size whatever the size of a cluster is.
	indexBlockSize = 4096
	// maxIndexSize is enough for a folder of about half a million files.
	maxIndexSize = 128 << 20
	// The records below this one are the file system's own.
	firstUserRecord = 16
)

// indexEntry is one name in a folder.
type indexEntry struct {
	name     string
	kind     fs.FileMode
	isFolder bool
	// isShort marks a second name such as PROGRA~1.
	isShort bool
	record  int64
	// sequence changes when a record is used for another file.
	sequence uint16
}

// isHidden reports whether Windows leaves the name out when it lists the folder.
func (e indexEntry) isHidden() bool { return e.isShort || e.record < firstUserRecord }

func (v *volume) readIndex(folder record) ([]indexEntry, error) {
	root, err := v.stream(folder, ntfs.ATTR_TYPE_INDEX_ROOT, indexName)
	if err != nil {
		return nil, err
	}
	entries, children, err := v.readNode(v.context.Profile.INDEX_ROOT(root, 0).Node())
	if err != nil || children == 0 {
		return entries, err
	}
	blocks, err := v.stream(folder, ntfs.ATTR_TYPE_INDEX_ALLOCATION, indexName)
	if err != nil {
		return nil, err
	}
	inUse, err := v.readAttribute(folder, bitmapAttribute, indexName)
	if err != nil {
		return nil, err
	}
	if blocks.Size() > maxIndexSize {
		return nil, damagedVolume("the index of record %d claims over %d MiB", folder.number, maxIndexSize>>20)
	}
	found := 0
	for block := range min(blocks.Size()/indexBlockSize, 8*int64(len(inUse))) {
		if inUse[block/8]&(1<<(block%8)) == 0 {
			continue
		}
		more, moreChildren, err := v.readBlock(blocks, block)
		if err != nil {
			return nil, err
		}
		entries = append(entries, more...)
		children += moreChildren
		found++
	}
	if found != children {
		return nil, damagedVolume("the index of record %d has %d of its %d blocks", folder.number, found, children)
	}
	return entries, nil
}

func (v *volume) readBlock(blocks io.ReaderAt, number int64) (entries []indexEntry, children int, err error) {
	block, err := ntfs.DecodeSTANDARD_INDEX_HEADER(v.context, blocks, number*indexBlockSize, indexBlockSize)
	if err != nil || !block.MagicNumber().IsValid() {
		return nil, 0, damagedVolume("a block of a folder's index cannot be read")
	}
	return v.readNode(block.Node())
}

// readNode returns the names in one node of an index, and the number of nodes directly below it.
func (v *volume) readNode(node *ntfs.INDEX_NODE_HEADER) (entries []indexEntry, children int, err error) {
	// A node ends with an entry that has no name. It is longer if it points to a node below.
	const (
		lastEntrySize          = 16
		lastEntryWithChildSize = 24
	)
	remaining := int64(node.Offset_to_end_index_entry()) - int64(node.Offset_to_index_entry())
	for _, stored := range node.GetRecords(v.context) {
		remaining -= int64(stored.SizeOfIndexEntry())
		entries = append(entries, newIndexEntry(stored))
	}
	switch remaining {
	case lastEntrySize:
		return entries, 0, nil
	case lastEntryWithChildSize:
		return entries, len(entries) + 1, nil
	}
	return nil, 0, damagedVolume("the entries of a folder's index do not add up")
}

func newIndexEntry(stored *ntfs.INDEX_RECORD_ENTRY) indexEntry {
	file := stored.File()
	flags := file.Flags().Value
	entry := indexEntry{
		name:     file.Name(),
		isFolder: flags&isFolder != 0,
		isShort:  file.NameType().Name == "DOS",
		record:   int64(stored.MftReference()),
		sequence: stored.Seq_num(),
	}
	tag := file.Reparse_value()
	switch {
	case flags&hasReparsePoint != 0 && (tag == junctionTag || tag == symlinkTag):
		entry.kind = fs.ModeSymlink
	case entry.isFolder:
		entry.kind = fs.ModeDir
	}
	return entry
}
