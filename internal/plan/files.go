package plan

import (
	"bytes"
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"strings"
	"syscall"
	"unicode/utf8"

	"github.com/kubeletsvc/packer-plugin-kubelet/internal/guest"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/tree"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/version"
)

func init() {
	Register[File]()
	Register[Dir]()
}

// File is a regular file, a link, or the absence of both.
type File struct {
	Path    string      `json:"path"`
	Absent  bool        `json:"absent,omitempty"`
	Content []byte      `json:"content,omitempty"`
	Mode    fs.FileMode `json:"mode,omitempty"`
	Link    string      `json:"link,omitempty"`
	// Secret keeps the content out of diffs, and on Windows away from other users.
	Secret bool `json:"secret,omitempty"`

	// Redact returns the part of a content that a diff may show.
	Redact func(content []byte) string `json:"-"`
	// Means reports whether other content says the same as Content.
	Means func(content []byte) bool `json:"-"`
}

func (f File) Kind() string { return "file" }
func (f File) Name() string { return f.Path }

func (f File) Observe(g *guest.Guest) (Item, error) {
	actual := File{Path: f.Path, Secret: f.Secret, Redact: f.Redact}
	info, err := g.Files.Lstat(f.Path)
	switch {
	case tree.IsAbsent(err):
		actual.Absent, err = true, nil
	case err != nil:
	case info.Link != "":
		actual.Link = info.Link
	default:
		actual.Mode = info.Mode
		actual.Content, err = g.Files.ReadUpTo(f.Path, tree.MaxProgramSize)
		// Windows keeps no mode, so there it is whatever was asked for.
		if g.Files.IsWindows() {
			actual.Mode = 0
		}
	}
	return actual, err
}

func (f File) Matches(actual Item) bool {
	other, ok := actual.(File)
	if !ok || f.Absent != other.Absent || f.Link != other.Link || other.Mode != 0 && f.Mode != other.Mode {
		return false
	}
	return bytes.Equal(f.Content, other.Content) || f.Means != nil && f.Means(other.Content)
}

func (f File) Apply(g *guest.Guest) error {
	// Undoing a step that never ran must work on a full or read-only disk.
	if actual, err := f.Observe(g); err == nil && f.Matches(actual) {
		g.Files.Tidy(f.Path)
		return nil
	}
	switch {
	case f.Absent:
		return g.Files.Remove(f.Path)
	case f.Link != "":
		return g.Files.Symlink(f.Link, f.Path)
	case g.Files.IsWindows() && f.Secret:
		return g.Files.WriteFile(f.Path, f.Content, 0o600)
	case g.Files.IsWindows():
		return g.Files.WriteFile(f.Path, f.Content, 0o644)
	}
	return g.Files.WriteFile(f.Path, f.Content, f.Mode)
}

// IsForeign is false for a file that bears our name or our header, or that names one of our files.
func (f File) IsForeign(*guest.Guest) bool {
	says := func(text string) bool { return bytes.Contains(f.Content, []byte(text+version.Program)) }
	return !f.Absent && !strings.Contains(f.Path, version.Program) && !says("Written by ") && !says("/")
}

func (f File) Describe() string {
	switch {
	case f.Absent:
		return ""
	case f.Link != "":
		return "link to " + f.Link + "\n"
	case f.Redact != nil:
		return f.Redact(f.Content)
	case f.Secret:
		return "(hidden)\n"
	case len(f.Content) == 0:
		return "(empty)\n"
	case len(f.Content) > tree.MaxTextSize || !utf8.Valid(f.Content) || bytes.IndexByte(f.Content, 0) >= 0:
		return fmt.Sprintf("%d bytes, sha256 %x\n", len(f.Content), sha256.Sum256(f.Content))
	}
	return string(f.Content)
}

// Dir is a folder. One that exists keeps its mode, and one that others have put
// something in, or mounted on, is never removed.
type Dir struct {
	Path   string      `json:"path"`
	Absent bool        `json:"absent,omitempty"`
	Mode   fs.FileMode `json:"mode,omitempty"`
}

func (d Dir) Kind() string { return "folder" }
func (d Dir) Name() string { return d.Path }

func (d Dir) Observe(g *guest.Guest) (Item, error) {
	info, err := g.Files.Stat(d.Path)
	switch {
	case tree.IsAbsent(err):
		return Dir{Path: d.Path, Absent: true}, nil
	case err == nil && !info.Mode.IsDir():
		err = fmt.Errorf("%s must be a folder; move the file there out of the way", d.Path)
	}
	return Dir{Path: d.Path, Mode: info.Mode.Perm()}, err
}

func (d Dir) Apply(g *guest.Guest) error {
	if !d.Absent {
		if g.Files.Exists(d.Path) {
			return nil
		}
		return g.Files.Mkdir(d.Path, d.Mode)
	}
	entries, err := g.Files.ReadDir(d.Path)
	if info, statErr := g.Files.Lstat(d.Path); err != nil || len(entries) > 0 || statErr != nil || !info.Mode.IsDir() {
		return err
	}
	if err := g.Files.Remove(d.Path); !errors.Is(err, syscall.EBUSY) {
		return err
	}
	return nil
}

func (d Dir) Describe() string {
	if d.Absent {
		return ""
	}
	return "folder\n"
}

// parentsOf returns the folders that must be made before a file or folder can be.
func parentsOf(g *guest.Guest, item Item) ([]Item, error) {
	file, isFile := item.(File)
	dir, isDir := item.(Dir)
	if isFile && !file.Absent || isDir && !dir.Absent {
		return Parents(g, item.Name())
	}
	return nil, nil
}

// Parents returns the missing folders above a path, outermost first.
func Parents(g *guest.Guest, path string) ([]Item, error) {
	missing, err := g.Files.MissingDirs(g.Files.Dir(path))
	dirs := make([]Item, len(missing))
	for i, dir := range missing {
		dirs[i] = Dir{Path: dir, Mode: 0o755}
	}
	return dirs, err
}
