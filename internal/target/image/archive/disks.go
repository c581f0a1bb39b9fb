package archive

import (
	"encoding/xml"
	"fmt"
	"io"
	"path"
	"slices"
	"strings"

	"github.com/kubeletsvc/packer-plugin-kubelet/internal/target/image/format"
)

// Disk is a member that holds a disk.
type Disk struct {
	Name    string
	Content *io.SectionReader
}

func isNamedLikeDisk(name string) bool {
	suffixes := []string{".raw", ".img", ".qcow2", ".vhd", ".vhdx", ".vmdk", ".vdi"}
	return path.Dir(name) == "/" && slices.Contains(suffixes, strings.ToLower(path.Ext(name)))
}

// description returns the name of an OVA's description, or "" in any other tar file.
func (a *Archive) description() string {
	for _, name := range a.members["/"].names {
		if strings.EqualFold(path.Ext(name), ".ovf") {
			return name
		}
	}
	return ""
}

// Disks returns the disks that an OVA lists, in its order. In another tar file it returns those at the top.
func (a *Archive) Disks() ([]Disk, error) {
	names, err := a.diskNames()
	if err != nil {
		return nil, err
	}
	var disks []Disk
	for _, name := range names {
		content, err := a.content(path.Join("/", name))
		if err != nil {
			return nil, err
		}
		kind, err := format.Of(content)
		if err != nil {
			return nil, err
		}
		// An OVA also lists firmware variables and CDs.
		if isNamedLikeDisk("/"+name) || kind.MayHoldSystem() {
			disks = append(disks, Disk{name, content})
		}
	}
	return disks, nil
}

func (a *Archive) diskNames() ([]string, error) {
	if description := a.description(); description != "" {
		return a.references(description)
	}
	isOther := func(name string) bool { return !isNamedLikeDisk("/" + name) }
	return slices.DeleteFunc(slices.Clone(a.members["/"].names), isOther), nil
}

// references returns the files that an OVA's description lists, and requires that each is there and whole.
func (a *Archive) references(description string) ([]string, error) {
	content, err := a.content(description)
	if err != nil {
		return nil, err
	}
	var envelope struct {
		Files []struct {
			Name      string `xml:"href,attr"`
			Size      int64  `xml:"size,attr"`
			ChunkSize int64  `xml:"chunkSize,attr"`
		} `xml:"References>File"`
	}
	if err := xml.NewDecoder(content).Decode(&envelope); err != nil {
		return nil, fmt.Errorf("%s: %w", description, err)
	}
	var names []string
	for _, file := range envelope.Files {
		if file.ChunkSize > 0 {
			return nil, format.Refusal{
				What:       "an OVA whose disk is in chunks",
				WayForward: "unpack it with tar -xf, join the chunks with cat, and verify that",
			}
		}
		found, err := a.find(file.Name)
		if err != nil || !found.info.Mode.IsRegular() {
			return nil, fmt.Errorf("%s lists %q, which is not in the OVA", description, file.Name)
		}
		if found.info.Size < file.Size {
			return nil, fmt.Errorf("%s has %d of its %d bytes", file.Name, found.info.Size, file.Size)
		}
		names = append(names, file.Name)
	}
	return names, nil
}
