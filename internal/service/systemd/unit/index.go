// Package unit reads a systemd service from a tree of files as systemd would, down to the arguments of its command.
package unit

import (
	"errors"
	"io/fs"
	"path"
	"slices"
	"strconv"
	"strings"
	"syscall"

	"github.com/kubeletsvc/packer-plugin-kubelet/internal/target/tree"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/target/unitfile"
)

// AdminDir is the administrator's folder of units, which has priority over the folders of packages.
const AdminDir = unitfile.AdminDir

// SearchPath lists the folders in which systemd looks for units, in order of priority.
var SearchPath = []string{
	"/etc/systemd/system.control",
	"/run/systemd/system.control",
	"/run/systemd/transient",
	"/run/systemd/generator.early",
	AdminDir,
	"/etc/systemd/system.attached",
	"/run/systemd/system",
	"/run/systemd/system.attached",
	"/run/systemd/generator",
	"/usr/local/lib/systemd/system",
	"/lib/systemd/system",
	"/usr/lib/systemd/system",
	"/run/systemd/generator.late",
}

// maxAliases is the longest chain of aliases that systemd follows.
const maxAliases = 8

// Index lists the unit files of one tree.
type Index struct {
	files *tree.Tree
	// Release is systemd's version, or 0 if the tree does not show it.
	Release int
	// dirs is the search path without the folders that are links to another one on it.
	dirs []string
	// resolvedDirs are dirs with their links followed, in the same order.
	resolvedDirs []string
	// entries holds, for each unit name, the file or link with the highest priority.
	entries map[string]entry
	// aliases holds each unit's other names, sorted.
	aliases map[string][]string
	// subdirs holds the path of every folder of drop-ins or of dependency links.
	subdirs map[string]bool
}

type entry struct {
	path string
	// aliasOf is set if the entry is a link to another name on the search path.
	aliasOf string
}

// NewIndex lists the search path once.
func NewIndex(files *tree.Tree) (*Index, error) {
	index := &Index{files: files, Release: Release(files), entries: map[string]entry{}, subdirs: map[string]bool{}}
	for _, dir := range SearchPath {
		resolved, err := files.Resolve(dir)
		if err != nil {
			return nil, err
		}
		earlier := slices.Index(index.resolvedDirs, resolved)
		if earlier < 0 {
			index.dirs = append(index.dirs, dir)
			index.resolvedDirs = append(index.resolvedDirs, resolved)
		} else if dir == resolved {
			index.dirs[earlier] = dir // Where /lib is a link to /usr/lib, findings should name the real folder.
		}
	}
	for _, dir := range index.dirs {
		listing, err := files.ReadDir(dir)
		if err != nil {
			return nil, err
		}
		for _, item := range listing {
			index.add(path.Join(dir, item.Name), item.Type)
		}
	}
	index.findAliases()
	return index, nil
}

func (x *Index) findAliases() {
	x.aliases = map[string][]string{}
	for name := range x.entries {
		if id, _ := x.fragment(name); id != name {
			x.aliases[id] = append(x.aliases[id], name)
			slices.Sort(x.aliases[id])
		}
	}
}

func (x *Index) add(file string, kind fs.FileMode) {
	name := path.Base(file)
	if path.Ext(name) == ".d" || linkFolders[path.Ext(name)] != "" {
		x.subdirs[file] = true
		return
	}
	if x.Has(name) || kind.IsDir() {
		return
	}
	found := entry{path: file}
	if kind&fs.ModeSymlink != 0 {
		found.aliasOf = x.aliasTarget(file)
	}
	// systemd passes over an alias of the same name, or of another type of unit.
	if found.aliasOf == name || found.aliasOf != "" && path.Ext(found.aliasOf) != path.Ext(name) {
		return
	}
	x.entries[name] = found
}

// aliasTarget returns the unit name that a link points to, or "" if the link leaves the search path.
func (x *Index) aliasTarget(link string) string {
	info, err := x.files.Lstat(link)
	if err != nil {
		return ""
	}
	target := info.Link
	if !path.IsAbs(target) {
		target = path.Dir(link) + "/" + target
	}
	parent, name := path.Split(target)
	dir, err := x.files.Resolve(parent)
	if err != nil {
		return ""
	}
	if slices.ContainsFunc(x.resolvedDirs, func(searched string) bool { return x.files.IsWithin(dir, searched) }) {
		return name
	}
	return ""
}

// Release reads systemd's version from the name of its shared library. It returns 0 if there is none.
func Release(files *tree.Tree) int {
	const prefix = "libsystemd-shared-"
	for _, dir := range []string{"/usr/lib*/systemd/", "/usr/lib/*-linux-*/systemd/", "/lib/systemd/"} {
		libraries, _ := files.Glob(dir + prefix + "[0-9][0-9][0-9]*.so")
		if len(libraries) > 0 {
			digits := strings.TrimPrefix(path.Base(libraries[0]), prefix)[:3]
			number, _ := strconv.Atoi(digits)
			return number
		}
	}
	return 0
}

// Has reports whether the search path holds a file or a link of this name.
func (x *Index) Has(name string) bool { return x.entries[name].path != "" }

// fragment follows aliases to a unit's real name and its own file. The file is "" if there is none.
func (x *Index) fragment(name string) (id, file string) {
	for range maxAliases {
		found := x.entries[name]
		if found.aliasOf == "" {
			return name, found.path
		}
		name = found.aliasOf
	}
	return name, ""
}

// Usable reports whether a unit exists and is not masked.
func (x *Index) Usable(name string) bool {
	prefix, instance, isInstance := strings.Cut(name, "@")
	if isInstance && !x.Has(name) {
		name = prefix + "@" + path.Ext(instance)
	}
	if _, file := x.fragment(name); file != "" {
		content, err := x.files.ReadFile(file)
		return err == nil && len(content) > 0
	}
	// Other types of unit can come from generators and devices, and a service may be an init script.
	service, isService := strings.CutSuffix(name, ".service")
	return !isService || x.files.IsExecutable("/etc/init.d/"+service)
}

// isUnopenable reports whether systemd would meet the same error, and go on without the file.
func isUnopenable(err error) bool {
	return tree.IsAbsent(err) || errors.Is(err, syscall.EISDIR) || errors.Is(err, syscall.ELOOP)
}
