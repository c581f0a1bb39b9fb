// Package hivetest writes registry hives, so that the quick tests need no other program.
package hivetest

import (
	"encoding/binary"
	"maps"
	"slices"
	"strings"
	"unicode/utf16"

	"github.com/kubeletsvc/packer-plugin-kubelet/internal/target/winsys"
)

const (
	headerSize     = 4096
	checksumOffset = 508
)

// Pack writes the fields one after another, in the byte order of Windows.
func Pack(fields ...any) []byte {
	var packed []byte
	for _, field := range fields {
		packed, _ = binary.Append(packed, binary.LittleEndian, field)
	}
	return packed
}

// Wide returns text in UTF-16.
func Wide(value string) []byte { return Pack(utf16.Encode([]rune(value))) }

// hiveWriter writes the cells of a hive as Windows does.
type hiveWriter struct {
	keys  map[string]winsys.Values
	cells []byte
}

// Write returns a hive that holds the keys, by their paths. Parents need not be listed.
func Write(keys map[string]winsys.Values) []byte {
	w := &hiveWriter{keys: keys, cells: append([]byte("hbin"), make([]byte, 28)...)}
	root := w.key("", "ROOT")
	header := Pack([]byte("regf"), []uint32{1, 1, 0, 0, 1, 5, 0, 1, root, uint32(len(w.cells))})
	content := slices.Concat(header, make([]byte, headerSize-len(header)), w.cells)
	Seal(content)
	return content
}

// Seal corrects the checksum of a hive's header.
func Seal(content []byte) {
	var sum uint32
	for word := range slices.Chunk(content[:checksumOffset], 4) {
		sum ^= binary.LittleEndian.Uint32(word)
	}
	binary.LittleEndian.PutUint32(content[checksumOffset:], sum)
}

func (w *hiveWriter) cell(fields ...any) uint32 {
	body := Pack(fields...)
	offset := len(w.cells)
	size := (len(body) + 4 + 7) / 8 * 8
	w.cells = append(w.cells, Pack(int32(-size), body, make([]byte, size-4-len(body)))...)
	return uint32(offset)
}

func storedName(name string, shortFlag uint16) (stored []byte, flags uint16) {
	for _, c := range name {
		if c > 0xFF {
			return Wide(name), 0
		}
		stored = append(stored, byte(c))
	}
	return stored, shortFlag
}

// key writes the key whose subkeys begin with the prefix.
func (w *hiveWriter) key(prefix, name string) uint32 {
	names := map[string]bool{}
	for path := range w.keys {
		if rest, isBelow := strings.CutPrefix(path, prefix); isBelow {
			first, _, _ := strings.Cut(rest, `\`)
			names[first] = true
		}
	}
	var subkeys, values []uint32
	for _, subkey := range slices.Sorted(maps.Keys(names)) {
		subkeys = append(subkeys, w.key(prefix+subkey+`\`, subkey))
	}
	own := w.keys[strings.TrimSuffix(prefix, `\`)]
	for _, value := range slices.Sorted(maps.Keys(own)) {
		values = append(values, w.value(value, own[value]))
	}
	stored, flags := storedName(name, 0x20)
	counts := []uint32{uint32(len(subkeys)), 0, w.subkeyList(subkeys), 0, uint32(len(values)), w.cell(values)}
	return w.cell([]byte("nk"), flags, [4]uint32{}, counts, [7]uint32{}, uint16(len(stored)), uint16(0), stored)
}

// subkeyList uses each of the three forms: for two keys or more, a list of a hashed list and a plain one.
func (w *hiveWriter) subkeyList(subkeys []uint32) uint32 {
	if len(subkeys) == 0 {
		return 0xFFFFFFFF
	}
	hashed := w.cell([]byte("lh"), uint16(1), subkeys[0], uint32(0))
	if len(subkeys) == 1 {
		return hashed
	}
	plain := w.cell([]byte("li"), uint16(len(subkeys)-1), subkeys[1:])
	return w.cell([]byte("ri"), uint16(2), hashed, plain)
}

func (w *hiveWriter) value(name string, value winsys.Value) uint32 {
	data := value.Bytes
	switch value.Type {
	case winsys.String, winsys.ExpandString:
		data = Wide(value.Text + "\x00")
	case winsys.MultiString:
		data = Wide(strings.Join(value.List, "\x00") + "\x00\x00")
	case winsys.DWord:
		data = Pack(uint32(value.Number))
	case winsys.QWord:
		data = Pack(value.Number)
	}
	length := uint32(len(data))
	var place uint32
	switch {
	case length <= 4:
		place = binary.LittleEndian.Uint32(slices.Concat(data, make([]byte, 4)))
		length |= 1 << 31
	case length <= 16344:
		place = w.cell(data)
	default:
		var segments []uint32
		for segment := range slices.Chunk(data, 16344) {
			segments = append(segments, w.cell(segment, make([]byte, 16344-len(segment))))
		}
		place = w.cell([]byte("db"), uint16(len(segments)), w.cell(segments))
	}
	stored, flags := storedName(name, 1)
	return w.cell([]byte("vk"), uint16(len(stored)), length, place, value.Type, flags, uint16(0), stored)
}
