package shell

import (
	"maps"
	"path"
	"slices"
	"strings"
)

// Files is the file system as a script will find it at the start. All names are absolute.
type Files interface {
	// Stat follows links.
	Stat(name string) File
	Read(name string) (string, error)
	// Glob returns the sorted matches of a pattern, and whether they can be known.
	Glob(pattern string) (matches []string, known bool)
}

// Kind is what a path leads to.
type Kind int

// The kinds.
const (
	// Undecided means that only the booted machine can tell.
	Undecided Kind = iota
	Absent
	Regular
	Directory
	Device
)

// File describes a path.
type File struct {
	Kind Kind
	// Path has all links resolved.
	Path              string
	Executable, Empty bool
}

const nullDevice = "/dev/null"

// statCost is the work of looking at a file, compared with copying a byte.
const statCost = 4 << 10

// Stat describes a path as it is after what the script has done so far.
func (sh *Shell) Stat(name string) File {
	if name == "" {
		return File{Kind: Absent}
	}
	if !path.IsAbs(name) && sh.dir == "" || !sh.spend(statCost+len(name)*strings.Count(name, "/")) {
		return File{}
	}
	if !path.IsAbs(name) {
		name = sh.dir + "/" + name
	}
	file := sh.config.Files.Stat(name)
	if written, found := sh.written[file.Path]; found {
		return written
	}
	for dir := path.Dir(file.Path); len(dir) > 1; dir = path.Dir(dir) {
		if written, found := sh.written[dir]; found && written.Kind != Directory {
			return File{Path: file.Path}
		}
	}
	if strings.HasSuffix(name, "/") && file.Kind == Regular {
		file.Kind = Absent
	}
	if file.Kind == Absent {
		sh.Missing = append(sh.Missing, path.Clean(name))
	}
	return file
}

// Changed lists the paths that the script may have written to or removed. It leaves out new folders.
func (sh *Shell) Changed() []string {
	isFolder := func(name string) bool { return sh.written[name].Kind == Directory }
	return slices.DeleteFunc(slices.Sorted(maps.Keys(sh.written)), isFolder)
}

// record notes that a path now holds something of the given kind.
func (sh *Shell) record(file File, kind Kind) {
	if file.Path == "" {
		sh.GiveUp("a change to a file in an unknown working folder")
	}
	for _, link := range sh.links {
		if strings.HasPrefix(file.Path+"/", link+"/") {
			sh.GiveUp("a change through the new link %s", link)
		}
	}
	if sh.guessing {
		kind = Undecided
	}
	sh.written[file.Path] = File{Kind: kind, Path: file.Path}
}

// Create makes a regular file or a folder, unless one is there already. Its parent folder must exist.
func (sh *Shell) Create(name string, kind Kind) Status {
	file := sh.Stat(name)
	switch {
	case file.Kind == kind, file.Kind == Device && kind == Regular:
		return Success
	case file.Kind != Absent && file.Kind != Undecided || name == "":
		return sh.Fail("%q cannot be created", name)
	case file.Path == "":
		return sh.GiveUp("a change to a file in an unknown working folder")
	}
	switch parent := path.Dir(file.Path); sh.Stat(parent).Kind {
	case Directory:
		sh.record(file, kind)
		return Success
	case Undecided:
		sh.record(file, Undecided)
		return Unsure
	default:
		return sh.Fail("the folder %s does not exist", parent)
	}
}

// createFolders models mkdir -p.
func (sh *Shell) createFolders(name string) Status {
	file := sh.Stat(name)
	if file.Kind != Directory && len(file.Path) > 1 {
		if status := sh.createFolders(path.Dir(file.Path)); status != Success {
			return status
		}
	}
	return sh.Create(name, Directory)
}

// link models ln -sf. What the name leads to afterwards is left undecided.
func (sh *Shell) link(name string) Status {
	file := sh.Stat(name)
	if file.Kind == Directory || file.Kind == Device {
		return sh.GiveUp("a link in the place of %s", name)
	}
	status := sh.Create(name, Regular)
	if status != Failure {
		sh.record(file, Undecided)
		sh.links = append(sh.links, file.Path)
	}
	return status
}

// createOnce models mkdir without -p, which works at one start and fails at the next.
func (sh *Shell) createOnce(name string) Status {
	if sh.Create(name, Directory) == Failure {
		return Failure
	}
	return Unsure
}

// glob returns a pattern's matches, and whether they can be known.
func (sh *Shell) glob(pattern string) ([]string, bool) {
	// A pattern with wildcards in its folders could walk the whole image.
	folder, _ := path.Split(pattern)
	if !path.IsAbs(pattern) || strings.ContainsAny(folder, `*?[\`) || strings.ContainsAny(pattern, `[\`) {
		return nil, false
	}
	resolved := sh.Stat(folder)
	if resolved.Kind == Undecided || !sh.spend(16*statCost) {
		return nil, false
	}
	for name := range sh.written {
		if path.Dir(name) == resolved.Path {
			return nil, false
		}
	}
	return sh.config.Files.Glob(pattern)
}
