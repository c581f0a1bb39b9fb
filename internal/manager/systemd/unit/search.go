// Package unit reads a systemd service from a tree of files as systemd would,
// down to the arguments of its command.
package unit

import (
	"errors"
	"io/fs"
	"maps"
	"path"
	"slices"
	"strconv"
	"strings"
	"syscall"

	"github.com/kubeletsvc/packer-plugin-kubelet/internal/flags"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/tree"
)

// AdminDir is the administrator's folder, which outranks packages.
const AdminDir = "/etc/systemd/system"

// searchPath is in order of priority.
var searchPath = []string{
	"/etc/systemd/system.control", "/run/systemd/system.control", "/run/systemd/transient", "/run/systemd/generator.early",
	AdminDir, "/etc/systemd/system.attached", "/run/systemd/system", "/run/systemd/system.attached", "/run/systemd/generator",
	"/usr/local/lib/systemd/system", "/lib/systemd/system", "/usr/lib/systemd/system", "/run/systemd/generator.late",
}

// Index is the unit files of one tree.
type Index struct {
	files *tree.Tree
	// Release is systemd's version, or 0 if the tree does not show it.
	Release int
	dirs    []string
	// resolvedDirs are dirs with their links followed, in the same order.
	resolvedDirs []string
	// entries holds the first file or link of each name, and subdirs every folder.
	entries map[string]entry
	subdirs map[string]bool
}

type entry struct {
	path string
	// aliasOf is set for a link to another name on the search path.
	aliasOf string
}

// NewIndex lists the search path once.
func NewIndex(files *tree.Tree) (*Index, error) {
	index := &Index{files: files, Release: release(files), entries: map[string]entry{}, subdirs: map[string]bool{}}
	for _, dir := range searchPath {
		resolved, err := files.Resolve(dir)
		if err != nil {
			return nil, err
		}
		if at := slices.Index(index.resolvedDirs, resolved); at < 0 {
			index.dirs, index.resolvedDirs = append(index.dirs, dir), append(index.resolvedDirs, resolved)
		} else if dir == resolved {
			index.dirs[at] = dir // Where /lib is a link, name the real place.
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
	return index, nil
}

func (x *Index) add(name string, kind fs.FileMode) {
	base := path.Base(name)
	if extension := path.Ext(base); extension == ".d" || extension == ".wants" || extension == ".requires" {
		x.subdirs[name] = true
		return
	}
	if _, outranked := x.entries[base]; outranked || kind.IsDir() {
		return
	}
	found := entry{path: name}
	if kind&fs.ModeSymlink != 0 {
		if target, onSearchPath := x.linkTarget(name); onSearchPath {
			if found.aliasOf = path.Base(target); found.aliasOf == base || path.Ext(target) != path.Ext(base) {
				return
			}
		}
	}
	x.entries[base] = found
}

// linkTarget follows a link by one step.
func (x *Index) linkTarget(name string) (target string, onSearchPath bool) {
	info, err := x.files.Lstat(name)
	if target = info.Link; !path.IsAbs(target) {
		target = path.Dir(name) + "/" + target
	}
	parent, base := path.Split(target)
	dir, resolveErr := x.files.Resolve(parent)
	return path.Join(dir, base), err == nil && resolveErr == nil && slices.ContainsFunc(x.resolvedDirs, func(searched string) bool {
		return x.files.IsWithin(dir, searched)
	})
}

// release reads systemd's version from the name of its shared library.
func release(files *tree.Tree) int {
	for _, pattern := range []string{"/usr/lib*/systemd/", "/usr/lib/*-linux-*/systemd/", "/lib/systemd/"} {
		libraries, _ := files.Glob(pattern + "libsystemd-shared-[0-9][0-9][0-9]*.so")
		if len(libraries) > 0 {
			number, _ := strconv.Atoi(strings.TrimPrefix(path.Base(libraries[0]), "libsystemd-shared-")[:3])
			return number
		}
	}
	return 0
}

// fragment follows aliases to a unit's own file. The path is "" if there is none.
func (x *Index) fragment(name string) (id, file string) {
	for range 8 {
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
	if prefix, rest, isInstance := strings.Cut(name, "@"); isInstance && x.entries[name].path == "" {
		name = prefix + "@" + path.Ext(rest)
	}
	if _, file := x.fragment(name); file != "" {
		content, err := x.files.ReadFile(file)
		return err == nil && len(content) > 0
	}
	// Other kinds come from generators and devices, and a service may be an init script.
	service, isService := strings.CutSuffix(name, ".service")
	return !isService || x.files.IsExecutable("/etc/init.d/"+service)
}

// Links lists the links by which other units pull this one in.
func (x *Index) Links(name string) []string {
	var links []string
	for _, dir := range slices.Sorted(maps.Keys(x.subdirs)) {
		link := path.Join(dir, name)
		if info, err := x.files.Lstat(link); err == nil && info.Link != "" && info.Link != tree.Null && path.Ext(dir) != ".d" {
			links = append(links, link)
		}
	}
	return links
}

// linked lists the units that links in NAME.wants or NAME.requires pull in.
func (x *Index) linked(folder string) []flags.Word {
	var units []flags.Word
	for _, dir := range x.dirs {
		if dir = path.Join(dir, folder); !x.subdirs[dir] {
			continue
		}
		entries, _ := x.files.ReadDir(dir)
		for _, entry := range entries {
			if info, err := x.files.Lstat(path.Join(dir, entry.Name)); err == nil && info.Link != "" && info.Link != tree.Null {
				units = append(units, flags.Word{Text: entry.Name, Origin: flags.Origin{File: path.Join(dir, entry.Name)}})
			}
		}
	}
	return units
}

// isUnopenable reports an error that systemd would meet too, and pass over.
func isUnopenable(err error) bool {
	return tree.IsAbsent(err) || errors.Is(err, syscall.EISDIR) || errors.Is(err, syscall.ELOOP)
}
