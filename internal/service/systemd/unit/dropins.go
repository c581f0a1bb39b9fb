package unit

import (
	"cmp"
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/kubeletsvc/packer-plugin-kubelet/internal/base/pos"
)

// Unread is a file or line that has no effect on the service, though a reader might think that it has.
type Unread struct {
	// Origin has Line 0 if Text is the whole file.
	pos.Origin
	Text string
	// Why is a clause such as "is commented out", and Fix a full sentence.
	Why, Fix  string
	IsComment bool
	// HiddenBy names a drop-in of the same name with higher priority. Why and Fix are then empty.
	HiddenBy string
}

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
			loser := Unread{Origin: pos.Origin{File: file}, HiddenBy: winners[item.Name]}
			if !strings.HasSuffix(item.Name, ".conf") || strings.HasPrefix(item.Name, ".") {
				loser.Why = "is in a file that systemd ignores"
				loser.Fix = "Rename the file so that it ends in .conf and does not begin with a dot."
			} else if loser.HiddenBy == "" {
				winners[item.Name] = file
				continue
			}
			content, _ := x.files.ReadFile(file)
			loser.Text = string(content)
			unread = append(unread, loser)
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
