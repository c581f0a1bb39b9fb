package disk

import (
	"errors"
	"fmt"
	"io"
	"strconv"
	"strings"

	"github.com/kubeletsvc/packer-plugin-kubelet/internal/base/lazy"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/target/image/format"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/target/image/scatter"
)

// maxDescriptorSize is QEMU's own limit.
const maxDescriptorSize = 1 << 20

// extent is a line of a VMDK descriptor, such as: RW 4192256 FLAT "disk-f001.vmdk" 0.
type extent struct {
	kind, file string
	// size and offset count bytes. The offset is where a flat extent begins in its file.
	size, offset int64
}

var (
	extentLine = lazy.Regexp(`^(?:RW|RDONLY|NOACCESS)\s+(\d{1,12})\s+(\w+)(?:\s+"(.*)"(?:\s+(\d{1,12}))?)?\s*(?:#.*)?$`)
	// A disk that has no parent gives it the ID ffffffff.
	parentLine = lazy.Regexp(`(?i)^parentCID\s*=\s*"?f{0,7}[0-9a-e]`)
)

// parseDescriptor returns the extents, which make up the disk in their order.
func parseDescriptor(descriptor io.Reader) ([]extent, error) {
	content, err := io.ReadAll(io.LimitReader(descriptor, maxDescriptorSize))
	if err != nil {
		return nil, fmt.Errorf("the VMDK descriptor: %w", err)
	}
	text, _, _ := strings.Cut(string(content), "\x00")
	var extents []extent
	for number, line := range strings.Split(text, "\n") {
		line = strings.TrimSpace(line)
		match := extentLine().FindStringSubmatch(line)
		switch {
		case match != nil:
			listed := extent{kind: match[2], file: match[3], size: inBytes(match[1]), offset: inBytes(match[4])}
			extents = append(extents, listed)
		case parentLine().MatchString(line):
			return nil, format.Refusal{What: "a VMDK snapshot or linked clone", WayForward: format.Convert}
		case line != "" && !strings.ContainsAny(line, "#="):
			return nil, fmt.Errorf("line %d of the VMDK descriptor is neither an extent nor a setting", number+1)
		}
	}
	return extents, nil
}

func inBytes(sectors string) int64 {
	count, _ := strconv.ParseInt(sectors, 10, 64) // The pattern admits only digits, or nothing for 0.
	return count * sectorSize
}

// Pieces returns the paths of the files that a VMDK descriptor lists, and nothing for any other file.
func Pieces(file File) []string {
	if kind, _ := format.Of(file); kind != format.VMDKDescriptor {
		return nil
	}
	extents, _ := parseDescriptor(io.NewSectionReader(file, 0, file.Size())) // Opening the disk reports a bad one.
	var paths []string
	for _, piece := range extents {
		paths = append(paths, file.named(piece.file))
	}
	return paths
}

func (d *Disk) openDescriptor(file File) (layer, error) {
	extents, err := parseDescriptor(io.NewSectionReader(file, 0, file.Size()))
	if err != nil {
		return layer{}, err
	}
	whole := &scatter.Content{}
	var size int64
	for _, listed := range extents {
		if listed.kind != "ZERO" {
			content, err := d.openExtent(file, listed)
			if err != nil {
				return layer{}, err
			}
			whole.Add(size, listed.size, content, 0)
		}
		size += listed.size
	}
	if size <= 0 {
		return layer{}, errors.New("the VMDK descriptor lists no extents")
	}
	return layer{ReaderAt: whole, size: size}, nil
}

func (d *Disk) openExtent(descriptor File, listed extent) (io.ReaderAt, error) {
	if listed.kind != "FLAT" && listed.kind != "VMFS" && listed.kind != "SPARSE" {
		return nil, format.Refusal{What: "a VMDK extent of the type " + listed.kind, WayForward: format.Convert}
	}
	file, err := d.openBeside(descriptor, "extent", listed.file)
	if err != nil {
		return nil, err
	}
	content := layer{ReaderAt: file, size: file.Size()}
	if listed.kind == "SPARSE" {
		sparse, err := openSparse(file)
		if err != nil {
			return nil, fmt.Errorf("%q: %w", listed.file, err)
		}
		content = sparse.layer()
	}
	if content.size < listed.offset+listed.size {
		return nil, fmt.Errorf("%q has %d of its %d bytes", listed.file, content.size, listed.offset+listed.size)
	}
	return io.NewSectionReader(content, listed.offset, listed.size), nil
}
