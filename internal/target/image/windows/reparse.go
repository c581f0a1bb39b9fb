package windows

import (
	"encoding/binary"
	"fmt"

	"github.com/kubeletsvc/packer-plugin-kubelet/internal/target/image/format"
)

// The kinds of reparse point, as [MS-FSCC] 2.1.2 numbers them.
const (
	junctionTag  = 0xA0000003
	symlinkTag   = 0xA000000C
	compactOSTag = 0x80000017
)

// reparsePoint makes a file a link, or leaves its content to a driver. It is empty for a plain file.
type reparsePoint struct {
	tag  uint32
	link string
}

func (p reparsePoint) whyUnreadable() error {
	if p.tag == compactOSTag {
		return format.Refusal{What: "what is compressed by CompactOS", WayForward: uncompact}
	}
	what := fmt.Sprintf("content that only a Windows driver has (reparse tag %#x)", p.tag)
	return format.Refusal{What: what, WayForward: format.AskTheGuest}
}

func (v *volume) reparsePoint(file record) (reparsePoint, error) {
	if file.standard.Flags().Value&hasReparsePoint == 0 {
		return reparsePoint{}, nil
	}
	data, err := v.readAttribute(file, reparsePointAttribute, "")
	if err != nil {
		return reparsePoint{}, err
	}
	return parseReparsePoint(data)
}

func parseReparsePoint(data []byte) (reparsePoint, error) {
	const (
		headerSize = 8
		// The names follow the fixed fields, of which a symbolic link has one more.
		junctionNames = 16
		symlinkNames  = 20
	)
	if len(data) < headerSize {
		return reparsePoint{}, damagedVolume("a reparse point is cut short")
	}
	point := reparsePoint{tag: binary.LittleEndian.Uint32(data)}
	names, isLink := map[uint32]int{junctionTag: junctionNames, symlinkTag: symlinkNames}[point.tag]
	if !isLink {
		return point, nil
	}
	if len(data) < names {
		return reparsePoint{}, damagedVolume("a link is cut short")
	}
	// The first name is the one that Windows follows. The second is only for display.
	start := names + int(binary.LittleEndian.Uint16(data[headerSize:]))
	end := start + int(binary.LittleEndian.Uint16(data[headerSize+2:]))
	if end > len(data) || end-start < 2 {
		return reparsePoint{}, damagedVolume("a link leads nowhere")
	}
	point.link = decodeUTF16(data[start:end])
	return point, nil
}
