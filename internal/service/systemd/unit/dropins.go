package unit

import (
	"cmp"
	"maps"
	"path"
	"slices"
	"strings"
)

// Unread is a file or line that has no effect on the service, though a reader might think that it has.
type Unread struct {
	File string
	// Line is 0 if Text is the whole file.
	Line int
	Text string
	Why  Reason
	// By names the file that hides it, or the faulty line at which systemd stopped reading.
	By string
}

// Reason is why a file or line is unread.
type Reason int

const (
	// Hidden means that a drop-in of the same name is in a folder with higher priority.
	Hidden Reason = iota
	// WrongSuffix means that the file's name does not end in .conf, or begins with a dot.
	WrongSuffix
	// Commented means that the line is a comment.
	Commented
	// OutsideSection means that the line is not under [Service].
	OutsideSection
	// AfterFault means that systemd stops reading the file before it applies this line.
	AfterFault
	// BadPath means that EnvironmentFile= has no plain absolute path.
	BadPath
)

// dropIns lists a unit's drop-ins in the order in which they apply, and the files beside them that do not apply.
func (x *Index) dropIns(id string) (files []string, unread []Unread, err error) {
	winners := map[string]string{}
	for _, dir := range x.dropInDirs(id) {
		listing, err := x.files.ReadDir(dir)
		if err != nil {
			return nil, nil, err
		}
		for _, item := range listing {
			file := path.Join(dir, item.Name)
			switch {
			case !strings.HasSuffix(item.Name, ".conf") || strings.HasPrefix(item.Name, "."):
				unread = append(unread, x.unreadFile(file, WrongSuffix, ""))
			case winners[item.Name] != "":
				unread = append(unread, x.unreadFile(file, Hidden, winners[item.Name]))
			default:
				winners[item.Name] = file
			}
		}
	}
	return inOrderOfName(winners), unread, nil
}

// ConfigFiles lists the files that apply in a family of folders such as tmpfiles.d, in order.
func (x *Index) ConfigFiles(folder string) []string {
	winners := map[string]string{}
	for _, top := range []string{"/lib", "/usr/lib", "/usr/local/lib", "/run", "/etc"} {
		files, _ := x.files.Glob(path.Join(top, folder, "*.conf"))
		for _, file := range files {
			winners[path.Base(file)] = file
		}
	}
	return inOrderOfName(winners)
}

func inOrderOfName(files map[string]string) []string {
	return slices.SortedFunc(maps.Values(files), func(a, b string) int { return cmp.Compare(path.Base(a), path.Base(b)) })
}

func (x *Index) unreadFile(name string, why Reason, by string) Unread {
	content, _ := x.files.ReadFile(name)
	return Unread{File: name, Text: string(content), Why: why, By: by}
}

// dropInDirs lists a unit's drop-in folders in order of priority. Those for its own name come first, then those for
// its aliases, and last those for all units of its type, such as service.d.
func (x *Index) dropInDirs(id string) []string {
	groups := [][]string{withPrefixes(id)}
	for _, alias := range x.aliases[id] {
		groups = append(groups, withPrefixes(alias))
	}
	unitType := strings.TrimPrefix(path.Ext(id), ".")
	groups = append(groups, []string{unitType})

	var dirs []string
	for _, names := range groups {
		for _, searched := range x.dirs {
			for _, name := range names {
				dir := searched + "/" + name + ".d"
				if x.subdirs[dir] && !slices.Contains(dirs, dir) {
					dirs = append(dirs, dir)
				}
			}
		}
	}
	return dirs
}

// withPrefixes lists the names whose drop-ins apply to a unit. For a-b-c.service they are a-b-c.service, a-b-.service
// and a-.service.
func withPrefixes(name string) []string {
	names := []string{name}
	for i := len(name) - 1; i > 0; i-- {
		if name[i] == '-' {
			names = append(names, name[:i+1]+path.Ext(name))
		}
	}
	return names
}
