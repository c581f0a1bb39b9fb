package tree

import (
	"bytes"
	"errors"
	"io"
	"io/fs"
	"syscall"
	"time"
)

// Source is where a Tree's files come from: a folder of this machine, or an
// overlay. The Tree has followed every link but the last before it calls a Source.
type Source interface {
	Lstat(resolved string) (Info, error)
	Open(resolved string) (File, error)
	// ReadDir may list a folder in any order.
	ReadDir(resolved string) ([]Entry, error)
}

// Sink is where a Writer's changes go. It is given paths as a Source is.
type Sink interface {
	WriteFile(resolved string, content []byte, mode fs.FileMode) error
	Symlink(target, resolved string) error
	Mkdir(resolved string, mode fs.FileMode) error
	Remove(resolved string) error
	Rename(from, to string) error
	Tidy(resolved string)
}

// File is an open regular file.
type File interface {
	io.ReadCloser
	io.ReaderAt
}

// Info describes a file, folder or link.
type Info struct {
	Mode    fs.FileMode
	Size    int64
	ModTime time.Time
	Link    string
}

// IsSpecial reports whether this is a device, a FIFO or a socket.
func (i Info) IsSpecial() bool {
	return i.Mode&(fs.ModeDevice|fs.ModeCharDevice|fs.ModeNamedPipe|fs.ModeSocket) != 0
}

// Entry is one name in a folder.
type Entry struct {
	Name string
	Type fs.FileMode
}

// IsAbsent reports whether err says that nothing is at the path.
func IsAbsent(err error) bool {
	return errors.Is(err, fs.ErrNotExist) || errors.Is(err, syscall.ENOTDIR)
}

// FileOf returns a File for content that needs no closing.
func FileOf(content *io.SectionReader) File { return section{content} }

// InMemory returns a File with the given content.
func InMemory(content []byte) File { return section{sectionOf(content)} }

func sectionOf(content []byte) *io.SectionReader {
	return io.NewSectionReader(bytes.NewReader(content), 0, int64(len(content)))
}

type section struct{ *io.SectionReader }

func (section) Close() error { return nil }
