// Package watch reports the reads of an image that fail. Many checks take an error for the absence of a file,
// so the engine must hear of it in another way.
package watch

import (
	"io"

	"github.com/kubeletsvc/packer-plugin-kubelet/internal/target/tree"
)

// Source is Files, and tells OnFailure of every error but a file's absence or its end.
type Source struct {
	Files     tree.Source
	OnFailure func(name string, err error)
}

func (s Source) report(name string, err error) error {
	if err != nil && err != io.EOF && !tree.IsAbsent(err) { //nolint:errorlint // A wrapped EOF is a read that failed.
		s.OnFailure(name, err)
	}
	return err
}

// Lstat implements tree.Source.
func (s Source) Lstat(name string) (tree.Info, error) {
	info, err := s.Files.Lstat(name)
	return info, s.report(name, err)
}

// ReadDir implements tree.Source.
func (s Source) ReadDir(name string) ([]tree.Entry, error) {
	entries, err := s.Files.ReadDir(name)
	return entries, s.report(name, err)
}

// Open implements tree.Source.
func (s Source) Open(name string) (tree.File, error) {
	opened, err := s.Files.Open(name)
	if err != nil {
		return nil, s.report(name, err)
	}
	return file{opened, name, s}, nil
}

type file struct {
	tree.File
	name   string
	source Source
}

func (f file) Read(buffer []byte) (int, error) {
	count, err := f.File.Read(buffer)
	return count, f.source.report(f.name, err)
}

func (f file) ReadAt(buffer []byte, offset int64) (int, error) {
	count, err := f.File.ReadAt(buffer, offset)
	return count, f.source.report(f.name, err)
}
