package profile

import (
	"bytes"
	"cmp"
	"io"
	"io/fs"
	"slices"
	"strconv"
	"strings"
	"syscall"

	"github.com/kubeletsvc/packer-plugin-kubelet/internal/target"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/target/tree"
)

// Target returns the image that the profile describes. name stands for it in a report.
func (p *Profile) Target(name string) *target.Writable {
	style := tree.Style{Drive: p.System.Drive}
	missed := &target.NotCollected{}
	system := target.Linux
	if style.IsWindows() {
		system = target.Windows
	}
	w := target.Image(system, nil, name)
	described := newFiles(p.Files, style, missed)
	w.Files = tree.FromSource(style, described)
	if style.IsWindows() {
		w.Windows = newSettings(p.Settings, described)
		w.StateDir = style.Path(w.StateDir[len("C:"):])
	}
	w.SearchPath = p.System.SearchPath
	w.FollowsMounts = p.System.FollowsMounts
	w.Unchecked = slices.Clone(p.System.Unchecked)
	for _, spot := range p.System.BlindSpots {
		w.BlindSpots = append(w.BlindSpots, target.BlindSpot(spot))
	}
	w.NotCollected = missed
	return w
}

// unanswered is the one place that notices a request for something that was not collected.
func unanswered(missed *target.NotCollected, name string) error {
	missed.Add(name)
	return &fs.PathError{Op: "read", Path: name, Err: tree.ErrNotCollected}
}

// keyOf is the same for every spelling of a path.
func keyOf(style tree.Style, name string) string {
	if style.IsWindows() {
		return strings.ToLower(style.Path(name))
	}
	return name
}

// files is a tree.Source and a tree.Examiner.
type files struct {
	style    tree.Style
	byKey    map[string]*File
	children map[string][]tree.Entry
	missed   *target.NotCollected
}

func newFiles(stored map[string]*File, style tree.Style, missed *target.NotCollected) *files {
	f := &files{style: style, byKey: map[string]*File{}, children: map[string][]tree.Entry{}, missed: missed}
	for name, file := range stored {
		key := keyOf(style, name)
		f.byKey[key] = file
		if parent := keyOf(style, style.Dir(name)); file.Kind != Absent && parent != key {
			f.children[parent] = append(f.children[parent], tree.Entry{Name: style.Base(name), Type: file.fileType()})
		}
	}
	return f
}

// kindAt returns Unread for a path about which the profile says nothing.
func kindAt(byKey map[string]*File, style tree.Style, name string) Kind {
	// On Windows a relative path would lead into the working folder of the program that made the profile.
	if !style.IsAbs(name) {
		return Absent
	}
	if file := byKey[keyOf(style, name)]; file != nil {
		return file.Kind
	}
	parent := style.Dir(name)
	if style.Equal(parent, name) {
		return Unread
	}
	switch kindAt(byKey, style, parent) {
	case Absent, Regular, Special:
		return Absent
	case Folder:
		if byKey[keyOf(style, parent)].Listed {
			return Absent
		}
	}
	return Unread
}

func (f *files) find(resolved string) (*File, error) {
	switch kindAt(f.byKey, f.style, resolved) {
	case Absent:
		if f.style.IsWindows() {
			return nil, &fs.PathError{Op: "stat", Path: resolved, Err: fs.ErrNotExist}
		}
		return nil, &fs.PathError{Op: "lstat", Path: resolved, Err: syscall.ENOENT}
	case Unread:
		return nil, unanswered(f.missed, resolved)
	}
	return f.byKey[keyOf(f.style, resolved)], nil
}

func (f *files) Lstat(resolved string) (tree.Info, error) {
	file, err := f.find(resolved)
	if err != nil {
		return tree.Info{}, err
	}
	permissions, _ := strconv.ParseUint(cmp.Or(file.Mode, "755"), 8, 9)
	// Of a file that is neither a program nor collected, we know only that it is not empty.
	info := tree.Info{Mode: file.fileType() | fs.FileMode(permissions), Size: max(file.Size, 1), Link: file.Target}
	if content, isCollected := file.content(); isCollected {
		info.Size = int64(len(content))
	}
	return info, nil
}

func (f *files) Open(resolved string) (tree.File, error) {
	if file := f.byKey[keyOf(f.style, resolved)]; file != nil && isCompiled(file.Answers[tree.Beginning.Name]) {
		zeros := make([]byte, min(max(file.Size, 1), tree.MaxTextSize))
		return compiled{Reader: bytes.NewReader(zeros), files: f, path: resolved}, nil
	}
	content, err := f.read(resolved)
	if err != nil {
		return nil, err
	}
	return tree.FileOf(io.NewSectionReader(bytes.NewReader(content), 0, int64(len(content)))), nil
}

// compiled is an open program. Whoever reads it through is looking for a script, and needs to see only that it is
// not text. Any particular byte of it is not collected.
type compiled struct {
	io.Reader
	files *files
	path  string
}

func (c compiled) ReadAt([]byte, int64) (int, error) { return 0, unanswered(c.files.missed, c.path) }

func (c compiled) Close() error { return nil }

func (f *files) read(resolved string) ([]byte, error) {
	file, err := f.find(resolved)
	if err != nil {
		return nil, err
	}
	content, isCollected := file.content()
	if !isCollected {
		return nil, unanswered(f.missed, resolved)
	}
	return content, nil
}

func (f *files) Examine(resolved string, question tree.Question) (string, error) {
	file, err := f.find(resolved)
	if err != nil {
		return "", err
	}
	if answer, isKnown := file.Answers[question.Name]; isKnown {
		return answer, nil
	}
	content, err := f.read(resolved)
	if err != nil {
		return "", err
	}
	return question.Of(content), nil
}

func (f *files) ReadDir(resolved string) ([]tree.Entry, error) {
	folder, err := f.find(resolved)
	switch {
	case err != nil:
		return nil, err
	case !folder.Listed:
		return nil, unanswered(f.missed, resolved)
	}
	byName := func(a, b tree.Entry) int { return strings.Compare(a.Name, b.Name) }
	return slices.SortedFunc(slices.Values(f.children[keyOf(f.style, resolved)]), byName), nil
}

func (f *File) content() (content []byte, isCollected bool) {
	if f.Text != nil {
		return []byte(*f.Text), true
	}
	return f.Bytes, f.Bytes != nil
}

func (f *File) fileType() fs.FileMode {
	switch f.Kind {
	case Folder:
		return fs.ModeDir
	case Link:
		return fs.ModeSymlink
	case Special:
		return fs.ModeDevice
	}
	return 0
}
