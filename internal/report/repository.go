package report

import (
	"io/fs"
	"os"
	"path"
	"slices"
	"strings"
)

// repository finds the files of the working folder that piped templates were generated from.
type repository struct {
	// yamlFiles is listed at its first use.
	yamlFiles []string
}

// place returns the file that a name from Helm or kustomize stands for, and its one line that reads as source does.
func (r *repository) place(name, source string) (file string, line int) {
	file = r.find(name)
	content, _ := os.ReadFile(file) // Without the file, its first line will do.
	lines := strings.Split(string(content), "\n")
	key, _, _ := strings.Cut(source, ":")
	// A template's line often has an expression in the place of the value, so the key alone is the next best.
	for _, start := range []string{source, key + ":"} {
		begins := func(line string) bool { return strings.HasPrefix(strings.TrimSpace(line), start) }
		if at := slices.IndexFunc(lines, begins); at >= 0 && !slices.ContainsFunc(lines[at+1:], begins) {
			return file, at + 1
		}
	}
	return file, 1
}

// find looks for the one file whose path ends in the name. kustomize's path starts from the kustomization, and
// Helm's from the chart's name, which need not be its folder's.
func (r *repository) find(name string) string {
	if r.yamlFiles == nil {
		r.yamlFiles = listYAMLFiles()
	}
	below := strings.TrimPrefix(path.Clean("/"+name), "/")
	_, inChart, _ := strings.Cut(below, "/")
	for _, end := range []string{below, inChart} {
		differs := func(file string) bool { return !strings.HasSuffix("/"+file, "/"+end) }
		if found := slices.DeleteFunc(slices.Clone(r.yamlFiles), differs); len(found) == 1 {
			return found[0]
		}
	}
	return below
}

func listYAMLFiles() []string {
	const mostEntries = 100_000
	files := []string{}
	seen := 0
	_ = fs.WalkDir(os.DirFS("."), ".", func(name string, entry fs.DirEntry, err error) error {
		seen++
		switch {
		case seen > mostEntries:
			return fs.SkipAll
		case err != nil || entry.IsDir() && name != "." && strings.HasPrefix(entry.Name(), "."):
			return fs.SkipDir
		case entry.Type().IsRegular() && slices.Contains([]string{".yaml", ".yml", ".json", ".tpl"}, path.Ext(name)):
			files = append(files, name)
		}
		return nil
	})
	return files
}
