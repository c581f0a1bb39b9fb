package profile

import (
	"fmt"
	"io/fs"
	"strings"

	"github.com/kubeletsvc/packer-plugin-kubelet/internal/target/tree"
)

// maxListing is the most names that are kept of one folder. A folder with more is not listed.
const maxListing = 10_000

// recorder is a tree.Source and a tree.Examiner that notes all that is asked of an image's files.
type recorder struct {
	paths
	image *tree.Tree
	// names has the spelling of each key.
	names map[string]string
	// opened has the keys of the files whose content is wanted.
	opened map[string]bool
}

func newRecorder(image *tree.Tree) *recorder {
	return &recorder{paths{image.Style, map[string]*File{}}, image, map[string]string{}, map[string]bool{}}
}

func (r *recorder) Lstat(resolved string) (tree.Info, error) {
	info, err := r.image.Lstat(resolved)
	if key := r.Key(resolved); r.byKey[key] == nil {
		r.byKey[key] = r.describe(resolved, info, err)
		r.names[key] = resolved
	}
	return info, err
}

func (r *recorder) describe(resolved string, info tree.Info, err error) *File {
	file := &File{Kind: Special}
	switch {
	case tree.IsAbsent(err):
		return &File{Kind: Absent}
	case err != nil:
		return &File{Kind: Unread}
	case info.Mode&fs.ModeSymlink != 0:
		return &File{Kind: Link, Target: info.Link}
	case info.Mode.IsDir():
		file.Kind = Folder
	case info.Mode.IsRegular():
		file.Kind = Regular
		if info.Size == 0 {
			file.Text = new(string)
		} else if r.isProgram(resolved, info) || info.Size > tree.MaxTextSize {
			file.Size = info.Size
		}
	}
	if !r.IsWindows() {
		file.Mode = fmt.Sprintf("%03o", info.Mode.Perm())
	}
	return file
}

func (r *recorder) isProgram(name string, info tree.Info) bool {
	hasSuffix := strings.HasSuffix(strings.ToLower(name), r.Executable(""))
	return info.Mode.IsRegular() && info.Mode&0o111 != 0 && hasSuffix
}

func (r *recorder) Open(resolved string) (tree.File, error) {
	r.opened[r.Key(resolved)] = true
	return r.image.Open(resolved)
}

func (r *recorder) Examine(resolved string, question tree.Question) (string, error) {
	if _, err := r.Lstat(resolved); err != nil {
		return "", err
	}
	answer, err := r.image.Examine(resolved, question)
	if err != nil {
		return "", err
	}
	r.byKey[r.Key(resolved)].setAnswer(question.Name, answer)
	return answer, nil
}

func (f *File) setAnswer(question, answer string) {
	if f.Answers == nil {
		f.Answers = map[string]string{}
	}
	f.Answers[question] = answer
}

func (r *recorder) ReadDir(resolved string) ([]tree.Entry, error) {
	if _, err := r.Lstat(resolved); err != nil {
		return nil, err
	}
	entries, err := r.image.ReadDir(resolved)
	folder := r.byKey[r.Key(resolved)]
	if err != nil || folder.Listed || len(entries) > maxListing {
		return entries, err
	}
	folder.Listed = true
	for _, entry := range entries {
		name := r.Path(resolved, entry.Name)
		_, _ = r.Lstat(name) // It notes a failure too.
		r.names[r.Key(name)] = name
	}
	return entries, nil
}
