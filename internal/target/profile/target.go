package profile

import (
	"cmp"
	"io/fs"
	"slices"
	"strconv"
	"syscall"

	"github.com/kubeletsvc/packer-plugin-kubelet/internal/target"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/target/tree"
)

// Target returns the image that the profile describes. name stands for it in a report.
func (p *Profile) Target(name string) *target.Writable {
	style := tree.Style{Drive: p.System.Drive}
	system := target.Linux
	if style.IsWindows() {
		system = target.Windows
	}
	w := target.Image(system, nil, name)
	w.NotCollected = &target.NotCollected{}
	described := newFiles(p.Files, style, w.NotCollected)
	w.Files = tree.FromSource(style, described)
	if style.IsWindows() {
		w.Windows = settings{p.Settings, described}
		w.StateDir = style.Path(w.StateDir[len("C:"):])
	}
	w.SearchPath = p.System.SearchPath
	w.FollowsMounts = p.System.FollowsMounts
	w.Unchecked = slices.Clone(p.System.Unchecked)
	w.BlindSpots = slices.Clone(p.System.BlindSpots)
	return w
}

// paths has what is known of each path, by its key.
type paths struct {
	tree.Style
	byKey map[string]*File
}

// kindAt returns Unread for a path about which the profile says nothing.
func (p paths) kindAt(name string) Kind {
	// On Windows a relative path would lead into the working folder of the program that made the profile.
	if !p.IsAbs(name) {
		return Absent
	}
	if file := p.byKey[p.Key(name)]; file != nil {
		return file.Kind
	}
	if p.impliesAbsence(name) {
		return Absent
	}
	return Unread
}

// impliesAbsence reports whether a path is absent unless the profile lists it.
func (p paths) impliesAbsence(name string) bool {
	parent := p.Dir(name)
	if p.Equal(parent, name) {
		return false
	}
	kind := p.kindAt(parent)
	return kind == Absent || kind == Regular || kind == Special || kind == Folder && p.byKey[p.Key(parent)].Listed
}

// files is a tree.Source and a tree.Examiner.
type files struct {
	paths
	children map[string][]tree.Entry
	missed   *target.NotCollected
}

func newFiles(stored map[string]*File, style tree.Style, missed *target.NotCollected) *files {
	f := &files{paths{style, map[string]*File{}}, map[string][]tree.Entry{}, missed}
	for name, file := range stored {
		f.byKey[f.Key(name)] = file
		if parent := f.Key(f.Dir(name)); file.Kind != Absent && parent != f.Key(name) {
			f.children[parent] = append(f.children[parent], tree.Entry{Name: f.Base(name), Type: fileTypes[file.Kind]})
		}
	}
	return f
}

var fileTypes = map[Kind]fs.FileMode{Folder: fs.ModeDir, Link: fs.ModeSymlink, Special: fs.ModeDevice}

// unanswered is the one place that notices a request for something that was not collected.
func (f *files) unanswered(name string) error {
	f.missed.Add(name)
	return &fs.PathError{Op: "read", Path: name, Err: tree.ErrNotCollected}
}

func (f *files) find(resolved string) (*File, error) {
	switch f.kindAt(resolved) {
	case Absent:
		if f.IsWindows() {
			return nil, &fs.PathError{Op: "stat", Path: resolved, Err: fs.ErrNotExist}
		}
		return nil, &fs.PathError{Op: "lstat", Path: resolved, Err: syscall.ENOENT}
	case Unread:
		return nil, f.unanswered(resolved)
	}
	return f.byKey[f.Key(resolved)], nil
}

func (f *files) Lstat(resolved string) (tree.Info, error) {
	file, err := f.find(resolved)
	if err != nil {
		return tree.Info{}, err
	}
	permissions, _ := strconv.ParseUint(cmp.Or(file.Mode, "755"), 8, 9)
	// Of a file that is neither a program nor collected, we know only that it is not empty.
	info := tree.Info{Mode: fileTypes[file.Kind] | fs.FileMode(permissions), Size: max(file.Size, 1), Link: file.Target}
	if content, isCollected := file.content(); isCollected {
		info.Size = int64(len(content))
	}
	return info, nil
}

func (f *files) Open(resolved string) (tree.File, error) {
	if file := f.byKey[f.Key(resolved)]; file != nil && isCompiled(file.Answers[tree.Beginning.Name]) {
		zeros := make([]byte, min(max(file.Size, 1), tree.MaxTextSize))
		return compiled{File: tree.InMemory(zeros), files: f, path: resolved}, nil
	}
	content, err := f.read(resolved)
	return tree.InMemory(content), err
}

// compiled is an open program. Whoever reads it through is looking for a script, and needs to see only that it is
// not text. Any particular byte of it is not collected.
type compiled struct {
	tree.File
	files *files
	path  string
}

func (c compiled) ReadAt([]byte, int64) (int, error) { return 0, c.files.unanswered(c.path) }

func (f *files) read(resolved string) ([]byte, error) {
	file, err := f.find(resolved)
	if err != nil {
		return nil, err
	}
	content, isCollected := file.content()
	if !isCollected {
		return nil, f.unanswered(resolved)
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
		return nil, f.unanswered(resolved)
	}
	return f.children[f.Key(resolved)], nil
}

func (f *File) content() (content []byte, isCollected bool) {
	if f.Text != nil {
		return []byte(*f.Text), true
	}
	return f.Bytes, f.Bytes != nil
}
