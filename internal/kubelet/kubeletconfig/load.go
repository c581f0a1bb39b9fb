package kubeletconfig

import (
	"io/fs"
	"strings"

	"github.com/kubeletsvc/packer-plugin-kubelet/internal/kubelet/flags"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/target/tree"
)

// Load is LoadFor a kubelet whose release is unknown.
func Load(files *tree.Tree, args []flags.Word) (Node, error) { return LoadFor(0, files, args) }

// LoadFor reads the files that the arguments name, and merges them as that minor release of kubelet does. The main
// file may be absent, as it is until the node joins. The error is a *FileError for a file that cannot be read at all.
func LoadFor(minor int, files *tree.Tree, args []flags.Word) (Node, error) {
	sources := Sources{Minor: minor, Windows: files.IsWindows(), Args: args}
	err := sources.readFiles(files)
	node := Merge(sources)
	for _, fault := range node.Faults {
		if err == nil && fault.Unparsed {
			err = fault
		}
	}
	return node, err
}

func (s *Sources) readFiles(files *tree.Tree) error {
	parsed := flags.ParseWords(s.Args)
	if main := flags.Last(parsed, "config").Value; main != "" && files.Exists(main) {
		content, err := files.ReadFile(main)
		if err != nil {
			return &FileError{File: files.Path(main), Err: err, Unparsed: true}
		}
		s.Main = &File{files.Path(main), content}
	}
	dir := flags.Last(parsed, "config-dir").Value
	if dir == "" || isSkippedLink(files, dir) {
		return nil
	}
	return s.readDropIns(files, files.Path(dir))
}

// isSkippedLink reports whether the folder is a symbolic link. kubelet follows one only if the path ends in a slash.
func isSkippedLink(files *tree.Tree, dir string) bool {
	info, err := files.Lstat(dir)
	return err == nil && info.Mode&fs.ModeSymlink != 0 && !strings.HasSuffix(dir, "/")
}

func (s *Sources) readDropIns(files *tree.Tree, dir string) error {
	entries, err := files.ReadDir(dir)
	if err != nil {
		return &FileError{File: dir, Err: err, Unparsed: true}
	}
	for _, entry := range entries {
		name := files.Path(dir, entry.Name)
		if entry.Type.IsDir() {
			if err := s.readDropIns(files, name); err != nil {
				return err
			}
		} else if strings.HasSuffix(name, ".conf") {
			content, err := files.ReadFile(name)
			if err != nil {
				return &FileError{File: name, Err: err, Unparsed: true}
			}
			s.DropIns = append(s.DropIns, File{name, content})
		}
	}
	return nil
}
