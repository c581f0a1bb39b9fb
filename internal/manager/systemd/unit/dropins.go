package unit

import (
	"maps"
	"path"
	"slices"
	"strings"
)

// Unread is a file or line that looks as if it counted, and why it does not.
type Unread struct {
	File string
	Line int
	Text string
	Why  Reason
	// By is the file that hides or masks it.
	By string
}

// Reason is why something is unread.
type Reason int

// The reasons.
const (
	Hidden Reason = iota
	WrongSuffix
	Commented
	OutsideSection
	AfterFault
	BadPath
)

// dropIns lists a unit's drop-ins in the order that they apply.
func (x *Index) dropIns(id string) (files []string, unread []Unread, err error) {
	winners := map[string]string{}
	for _, dir := range x.dropInDirs(id) {
		listing, err := x.files.ReadDir(dir)
		if err != nil {
			return nil, nil, err
		}
		for _, item := range listing {
			name := path.Join(dir, item.Name)
			switch winner, taken := winners[item.Name]; {
			case !strings.HasSuffix(name, ".conf") || strings.HasPrefix(item.Name, "."):
				unread = append(unread, x.unread(name, WrongSuffix, ""))
			case taken:
				unread = append(unread, x.unread(name, Hidden, winner))
			default:
				winners[item.Name] = name
			}
		}
	}
	for _, name := range slices.Sorted(maps.Keys(winners)) {
		files = append(files, winners[name])
	}
	return files, unread, nil
}

func (x *Index) unread(name string, why Reason, by string) Unread {
	content, _ := x.files.ReadFile(name)
	return Unread{File: name, Text: string(content), Why: why, By: by}
}

// dropInDirs is in order of priority: the unit's own name, its aliases, all services.
func (x *Index) dropInDirs(id string) []string {
	groups := [][]string{withPrefixes(id)}
	for _, name := range slices.Sorted(maps.Keys(x.entries)) {
		if target, _ := x.fragment(name); target == id && name != id {
			groups = append(groups, withPrefixes(name))
		}
	}
	var dirs []string
	for _, names := range append(groups, []string{"service"}) {
		for _, searched := range x.dirs {
			for _, name := range names {
				if dir := path.Join(searched, name+".d"); x.subdirs[dir] && !slices.Contains(dirs, dir) {
					dirs = append(dirs, dir)
				}
			}
		}
	}
	return dirs
}

// withPrefixes turns a-b-c.service into that, a-b-.service and a-.service.
func withPrefixes(name string) []string {
	names := []string{name}
	for i := len(name) - 1; i > 0; i-- {
		if name[i] == '-' {
			names = append(names, name[:i+1]+".service")
		}
	}
	return names
}
