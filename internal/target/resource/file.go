package resource

import (
	"bytes"
	"context"
	"crypto/sha256"
	"fmt"
	"io/fs"
	"slices"
	"unicode/utf8"

	"github.com/kubeletsvc/packer-plugin-kubelet/internal/base/secret"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/target"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/target/tree"
)

// File is a regular file, a link, or the absence of both.
type File struct {
	Path    string
	Absent  bool
	Content []byte
	Mode    fs.FileMode
	Link    string
	// Secret keeps the content out of diffs, and on Windows away from other users.
	Secret bool

	// Redact returns the part of a content that a diff may show.
	Redact func(content []byte) string
	// Means reports whether other content says the same as Content.
	Means func(content []byte) bool
}

func (f File) Kind() string { return "file" }
func (f File) Name() string { return f.Path }

func (f File) Observe(t *target.Target) (Item, error) {
	actual := File{Path: f.Path, Secret: f.Secret, Redact: f.Redact}
	info, err := t.Files.Lstat(f.Path)
	switch {
	case tree.IsAbsent(err):
		actual.Absent = true
		return actual, nil
	case err != nil:
		return actual, err
	case info.Link != "":
		actual.Link = info.Link
		return actual, nil
	}
	if t.OS.HasModes {
		actual.Mode = info.Mode
	}
	actual.Content, err = t.Files.ReadUpTo(f.Path, tree.MaxProgramSize)
	return actual, err
}

func (f File) Matches(actual Item) bool {
	other, ok := actual.(File)
	if !ok || f.Absent != other.Absent || f.Link != other.Link || other.Mode != 0 && f.Mode != other.Mode {
		return false
	}
	return bytes.Equal(f.Content, other.Content) || f.Means != nil && f.Means(other.Content)
}

func (f File) Apply(_ context.Context, w *target.Writable) error {
	// Look first, because undoing a step that never ran must work on a full or read-only disk.
	if actual, err := f.Observe(w.Target); err == nil && f.Matches(actual) {
		w.Write.Tidy(f.Path)
		return nil
	}
	switch {
	case f.Absent:
		return w.Write.Remove(f.Path)
	case f.Link != "":
		return w.Write.Symlink(f.Link, f.Path)
	case w.OS.HasModes:
		return w.Write.WriteFile(f.Path, f.Content, f.Mode)
	case f.Secret:
		return w.Write.WriteFile(f.Path, f.Content, 0o600)
	}
	return w.Write.WriteFile(f.Path, f.Content, 0o644)
}

func (f File) Fingerprint() string {
	return fmt.Sprintf("%t %q %x", f.Absent, f.Link, sha256.Sum256(f.Content))
}

func (f File) IsForeign(_ *target.Target, own OwnFiles) bool {
	return !f.Absent && !slices.Contains(own, f.Path) && !own.AreNamedIn(string(f.Content))
}

func (f File) Describe() string {
	const readableByAll = 0o004
	switch {
	case f.Absent:
		return ""
	case f.Link != "":
		return "link to " + f.Link + "\n"
	case f.Redact != nil:
		return f.Redact(f.Content)
	case f.Secret || f.Mode != 0 && f.Mode&readableByAll == 0:
		return secret.Hidden + "\n"
	case len(f.Content) == 0:
		return "(empty)\n"
	case len(f.Content) > tree.MaxTextSize || !utf8.Valid(f.Content) || bytes.IndexByte(f.Content, 0) >= 0:
		return fmt.Sprintf("%d bytes, sha256 %x\n", len(f.Content), sha256.Sum256(f.Content))
	}
	return string(f.Content)
}

// EditedSuffix ends the name of a copy that keeps somebody's edit.
const EditedSuffix = ".kubeletsvc-edited"

// SetAside returns a copy of the file under a free name beside it.
func (f File) SetAside(t *target.Target) File {
	aside := File{Path: f.Path + EditedSuffix, Content: f.Content, Link: f.Link, Mode: 0o600, Secret: true}
	for n := 2; t.Files.Exists(aside.Path); n++ {
		aside.Path = fmt.Sprint(f.Path, EditedSuffix, n)
	}
	return aside
}
