package windows

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"slices"
	"strings"
	"unicode/utf16"

	"www.velocidex.com/golang/regparser"

	"github.com/kubeletsvc/packer-plugin-kubelet/internal/target/tree"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/target/winsys"
)

// regparser passes over whatever it cannot parse, and trusts every count and offset. Damage would then look like a
// missing service, or never end. So this file checks each cell before the library reads it.
// The format is described at https://github.com/msuhanov/regf.

const (
	// maxHiveSize is several times the size of a server's SYSTEM hive.
	maxHiveSize = 100 << 20
	// maxKeyData bounds the values of one key, which in a damaged hive could all claim to be large.
	maxKeyData = 16 << 20

	// Offsets of cells count from the end of the header.
	hiveHeaderSize = 4096
	checksumOffset = 508

	// Longer data is stored in segments, and data with this bit in its length is in the value's own cell.
	maxSegmentSize = 16344
	dataIsInline   = 1 << 31

	// With these flags a name has one byte for each character. Otherwise it is UTF-16.
	keyHasShortCharacters   = 0x20
	valueHasShortCharacters = 0x01
)

// hive is one file of the registry.
type hive struct {
	*regparser.Registry
	content []byte
	// isDirty means that Windows would first bring the file up to date from its logs.
	isDirty bool
}

func damagedHive(format string, args ...any) error {
	return fmt.Errorf("the registry hive is damaged (%s); build or copy the image again", fmt.Sprintf(format, args...))
}

// readHive reads the whole file, because the library reads it in pieces as small as one byte.
func readHive(files *tree.Tree, name string) (*hive, error) {
	content, err := files.ReadUpTo(name, maxHiveSize)
	if err != nil {
		return nil, err
	}
	h, err := parseHive(content)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", name, err)
	}
	return h, nil
}

func parseHive(content []byte) (*hive, error) {
	parsed, err := regparser.NewRegistry(bytes.NewReader(content))
	if err != nil || len(content) < hiveHeaderSize {
		return nil, damagedHive("it has no header")
	}
	header := parsed.BaseBlock
	isDirty := header.Sequence1() != header.Sequence2() || header.CheckSum() != headerChecksum(content)
	if !isDirty && int64(header.Length()) > int64(len(content)-hiveHeaderSize) {
		return nil, damagedHive("it is cut short")
	}
	return &hive{Registry: parsed, content: content, isDirty: isDirty}, nil
}

func headerChecksum(content []byte) uint32 {
	var sum uint32
	for word := range slices.Chunk(content[:checksumOffset], 4) {
		sum ^= binary.LittleEndian.Uint32(word)
	}
	// Windows never stores a checksum whose bits are all the same.
	return min(max(sum, 1), 0xFFFFFFFE)
}

// values is winsys.Reader's Values for a path from the top of the hive.
func (h *hive) values(path string) (values winsys.Values, err error) {
	defer catchPanic(&err, damagedHive)
	key, err := h.key(path)
	if err != nil || key == nil {
		return nil, err
	}
	count := int(key.ValueList().Count())
	if count == 0 && key.SubKeyCounts()[0] > 0 {
		return nil, nil
	}
	values = winsys.Values{}
	if count == 0 {
		return values, nil
	}
	if _, err := h.cell(key.ValueList().List(), 4*int64(count)); err != nil {
		return nil, err
	}
	var total int64
	for _, stored := range key.Values() {
		total += int64(stored.NameLength()) + stored.DataSize()
		if total > maxKeyData {
			return nil, damagedHive("the values of %s claim over %d MiB", path, maxKeyData>>20)
		}
		data, err := h.data(stored)
		if err != nil {
			return nil, err
		}
		name := decodeName(stored.ValueName(), stored.Flags()&valueHasShortCharacters != 0)
		values[name] = decodeValue(stored.Type(), data)
	}
	if len(values) != count {
		return nil, damagedHive("%s has lost values", path)
	}
	return values, nil
}

// key returns nil if there is no such key.
func (h *hive) key(path string) (*regparser.CM_KEY_NODE, error) {
	key, err := h.keyAt(h.BaseBlock.RootCell())
	if err != nil {
		return nil, err
	}
	for name := range strings.FieldsFuncSeq(path, func(c rune) bool { return c == '\\' }) {
		if key, err = h.subkey(key, name); err != nil || key == nil {
			return nil, err
		}
	}
	return key, nil
}

func (h *hive) keyAt(offset uint32) (*regparser.CM_KEY_NODE, error) {
	cell, err := h.cell(offset, h.Profile.Off_CM_KEY_NODE__Name)
	if err != nil {
		return nil, err
	}
	key := cell.KeyNode()
	if key == nil {
		return nil, damagedHive("there is no key at offset %#x", offset)
	}
	_, err = h.cell(offset, h.Profile.Off_CM_KEY_NODE__Name+int64(key.NameLength()))
	return key, err
}

func (h *hive) subkey(parent *regparser.CM_KEY_NODE, name string) (*regparser.CM_KEY_NODE, error) {
	// The second count and list are for volatile keys, which no file holds.
	count := int(parent.SubKeyCounts()[0])
	if count == 0 {
		return nil, nil
	}
	offsets, err := h.subkeyOffsets(parent.SubKeyLists()[0], true)
	if err != nil {
		return nil, err
	}
	if len(offsets) != count {
		return nil, damagedHive("a key lists %d of its %d subkeys", len(offsets), count)
	}
	for _, offset := range offsets {
		key, err := h.keyAt(offset)
		if err != nil {
			return nil, err
		}
		if strings.EqualFold(decodeName(key.Name(), key.Flags()&keyHasShortCharacters != 0), name) {
			return key, nil
		}
	}
	return nil, nil
}

// subkeyOffsets reads a list of subkeys. A long one is a list of lists, which never nest any deeper.
func (h *hive) subkeyOffsets(list uint32, mayHoldLists bool) ([]uint32, error) {
	const (
		listHeaderSize = 4
		listOfLists    = 'r' | 'i'<<8
		maxSubkeys     = 1 << 20
	)
	cell, err := h.cell(list, listHeaderSize)
	if err != nil {
		return nil, err
	}
	var offsets []uint32
	if hashed := cell.KeyIndexFast(); hashed != nil {
		elements := regparser.ParseSafeArray_CM_KEY_INDEX_FAST_ELEMENT(
			h.Profile, h.Reader, cell.Payload()+listHeaderSize, int(hashed.Count()))
		for _, element := range elements {
			offsets = append(offsets, element.NodeOffset())
		}
		return offsets, nil
	}
	plain := cell.KeyIndex()
	if plain == nil || plain.Signature() == listOfLists && !mayHoldLists {
		return nil, damagedHive("there is no list of keys at offset %#x", list)
	}
	members := regparser.ParseSafeArray_uint32(h.Reader, cell.Payload()+listHeaderSize, int(plain.Count()))
	if plain.Signature() != listOfLists {
		return members, nil
	}
	for _, member := range members {
		more, err := h.subkeyOffsets(member, false)
		if err != nil {
			return nil, err
		}
		offsets = append(offsets, more...)
		if len(offsets) > maxSubkeys {
			return nil, damagedHive("a key claims over %d subkeys", maxSubkeys)
		}
	}
	return offsets, nil
}

// cell returns a cell that is in use, lies within the file, and holds at least size bytes.
func (h *hive) cell(offset uint32, size int64) (*regparser.HCELL, error) {
	cell := h.Profile.HCELL(h.Reader, hiveHeaderSize+int64(offset))
	// The length of a cell in use is stored as a negative number.
	end := cell.Offset - int64(int32(cell.Next()))
	if !cell.Allocated() || end > int64(len(h.content)) || cell.Payload()+size > end {
		return nil, damagedHive("the cell at offset %#x is free or too small", offset)
	}
	return cell, nil
}

func (h *hive) data(value *regparser.CM_KEY_VALUE) ([]byte, error) {
	size := value.DataSize()
	isInline := value.DataLength()&dataIsInline != 0
	var data []byte
	switch {
	case size == 0:
	case isInline:
		data = binary.LittleEndian.AppendUint32(nil, value.Data())
	case size > maxSegmentSize:
		data = value.ValueData().Data
	default:
		// The library would take short data that happens to begin with "db" for a list of segments.
		cell, err := h.cell(value.Data(), size)
		if err != nil {
			return nil, err
		}
		data = h.content[cell.Payload():]
	}
	if int64(len(data)) < size {
		return nil, damagedHive("a value has lost some of its data")
	}
	return data[:size], nil
}

// decodeValue gives what winsys.Native gives on the booted guest.
func decodeValue(kind uint32, data []byte) winsys.Value {
	value := winsys.Value{Type: kind}
	switch {
	case kind == winsys.String || kind == winsys.ExpandString:
		value.Text, _, _ = strings.Cut(decodeUTF16(data), "\x00")
	case kind == winsys.MultiString:
		// An empty string ends the list.
		for item := range strings.SplitSeq(decodeUTF16(data), "\x00") {
			if item == "" {
				break
			}
			value.List = append(value.List, item)
		}
	case kind == winsys.DWord && len(data) == 4:
		value.Number = uint64(binary.LittleEndian.Uint32(data))
	case kind == winsys.QWord && len(data) == 8:
		value.Number = binary.LittleEndian.Uint64(data)
	default:
		value.Bytes = bytes.Clone(data)
	}
	return value
}

func decodeName(stored string, hasShortCharacters bool) string {
	if !hasShortCharacters {
		return decodeUTF16([]byte(stored))
	}
	characters := make([]rune, len(stored))
	for i := range characters {
		characters[i] = rune(stored[i])
	}
	return string(characters)
}

func decodeUTF16(data []byte) string {
	units := make([]uint16, len(data)/2)
	for i := range units {
		units[i] = binary.LittleEndian.Uint16(data[2*i:])
	}
	return string(utf16.Decode(units))
}
