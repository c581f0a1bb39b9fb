// Package linuxfs gives the files of an ext4 or XFS file system as a tree.Source. Libraries do the reading.
// They verify little, so this package refuses the features that they would misread, and checks what it can.
package linuxfs

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"path"
	"syscall"

	"github.com/google/uuid"

	"github.com/kubeletsvc/packer-plugin-kubelet/internal/target/image/format"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/target/tree"
)

// maxLinkSize is Linux's PATH_MAX.
const maxLinkSize = 4096

// Volume is a file system.
type Volume struct {
	// UUID and Label are known even for most volumes that cannot be read, so that fstab can name those.
	UUID, Label string
	// Files is nil if the volume cannot be read.
	Files tree.Source
	// WhyStale is a clause that says why a boot may find other files, or is empty.
	WhyStale string
}

func newVolume(id [16]byte, label []byte) Volume {
	label, _, _ = bytes.Cut(label, []byte{0})
	return Volume{UUID: uuid.UUID(id).String(), Label: string(label)}
}

// feature is a bit of a superblock's incompatible features.
type feature struct {
	bit  uint32
	name string
}

// checkFeatures refuses a file system that has any feature but the readable ones.
func checkFeatures(kind format.Format, present, readable uint32, named []feature) error {
	others := present &^ readable
	if others == 0 {
		return nil
	}
	name := fmt.Sprintf("%#x", others)
	for _, known := range named {
		if others&known.bit != 0 {
			name = known.name
		}
	}
	return format.Refusal{What: fmt.Sprintf("%s with the feature %s", kind, name), WayForward: format.MountIt}
}

// library is what both libraries do alike.
type library interface {
	ReadDir(folder string) ([]fs.DirEntry, error)
	ReadDirInfo(folder string) (fs.FileInfo, error)
}

// reader does what a library lacks. It is asked only about files that a listing has shown.
type reader interface {
	checkFolder(info fs.FileInfo) error
	link(info fs.FileInfo) (string, error)
	content(info fs.FileInfo) (*io.SectionReader, error)
}

// source finds each file in the listing of its folder, and lists a folder once. Only the lack of a name in
// a listing means that a file is absent: the libraries also say "does not exist" for some kinds of damage.
type source struct {
	library  library
	reader   reader
	root     fs.FileInfo
	listings map[string]map[string]fs.FileInfo
}

func newSource(library library, reader reader) (tree.Source, error) {
	root, err := library.ReadDirInfo("/")
	if err != nil {
		return nil, err
	}
	if !root.IsDir() {
		return nil, errors.New("the root of its file system is not a folder")
	}
	s := &source{library, reader, root, map[string]map[string]fs.FileInfo{}}
	if _, err := s.listing("/"); err != nil {
		return nil, err
	}
	return s, nil
}

func (s *source) Lstat(name string) (tree.Info, error) {
	found, err := s.find(name)
	if err != nil {
		return tree.Info{}, err
	}
	info := tree.Info{Mode: found.Mode(), Size: found.Size(), ModTime: found.ModTime()}
	if info.Mode.Type() != fs.ModeSymlink {
		return info, nil
	}
	if info.Size == 0 || info.Size > maxLinkSize {
		return info, fmt.Errorf("the link %s has an impossible length", name)
	}
	info.Link, err = s.reader.link(found)
	return info, failure(name, err)
}

func (s *source) Open(name string) (tree.File, error) {
	found, err := s.find(name)
	if err != nil {
		return nil, err
	}
	content, err := s.reader.content(found)
	return tree.FileOf(content), failure(name, err)
}

func (s *source) ReadDir(name string) ([]tree.Entry, error) {
	listing, err := s.listing(name)
	entries := make([]tree.Entry, 0, len(listing))
	for name, info := range listing {
		entries = append(entries, tree.Entry{Name: name, Type: info.Mode().Type()})
	}
	return entries, err
}

func (s *source) find(name string) (fs.FileInfo, error) {
	name = path.Join("/", name)
	if name == "/" {
		return s.root, nil
	}
	listing, err := s.listing(path.Dir(name))
	if err != nil {
		return nil, err
	}
	info, exists := listing[path.Base(name)]
	if !exists {
		return nil, &fs.PathError{Op: "lstat", Path: name, Err: syscall.ENOENT}
	}
	if info.Mode()&fs.ModeIrregular != 0 || info.Size() < 0 {
		return nil, fmt.Errorf("the inode of %s is not valid", name)
	}
	return info, nil
}

func (s *source) listing(folder string) (map[string]fs.FileInfo, error) {
	if listing, isKnown := s.listings[folder]; isKnown {
		return listing, nil
	}
	info, err := s.find(folder)
	if err != nil {
		return nil, err
	}
	if !info.IsDir() {
		return nil, &fs.PathError{Op: "lstat", Path: folder, Err: syscall.ENOTDIR}
	}
	if err := s.reader.checkFolder(info); err != nil {
		return nil, failure(folder, err)
	}
	entries, err := s.library.ReadDir(folder)
	if err != nil {
		return nil, failure(folder, err)
	}
	listing := map[string]fs.FileInfo{}
	for _, entry := range entries {
		listing[entry.Name()], _ = entry.Info() // Both libraries have read it already, and give no error.
	}
	s.listings[folder] = listing
	return listing, nil
}

// failure names the file in an error, and keeps the error from meaning that the file is absent.
func failure(name string, err error) error {
	if tree.IsAbsent(err) {
		return fmt.Errorf("%s is listed, but cannot be found", name)
	}
	if err != nil {
		return fmt.Errorf("%s: %w", name, err)
	}
	return nil
}

// inodeCache is the cache that both libraries take. They put each inode that they read into it.
type inodeCache map[string]any

func (c inodeCache) Add(key string, inode any) bool {
	c[key] = inode
	return false
}

func (c inodeCache) Get(key string) (any, bool) {
	inode, isKnown := c[key]
	return inode, isKnown
}
