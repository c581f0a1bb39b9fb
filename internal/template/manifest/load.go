// Package manifest loads the files of kubeadm_config, and reads the objects in them.
package manifest

import (
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// MaxSize is the limit in bytes on all sources together.
const MaxSize = 16 << 20

// Source is a file or a text. Its Name is the File of every Origin in it.
type Source struct {
	Name    string
	Content []byte
	// isFound marks a file that nobody named, and that only lay in a folder.
	isFound bool
}

func tooLarge(name string) error {
	return fmt.Errorf("%s is too large: the limit for all input together is %d MiB", name, MaxSize>>20)
}

// Load turns the entries of kubeadm_config into sources. An entry is "-" for stdin, a text if it has several lines or
// begins with "{", or else a file or a folder of this machine. A folder gives all the YAML and JSON files below it
// that are not hidden, also through links. stdin may be nil.
func Load(entries []string, stdin io.Reader) ([]Source, error) {
	l := loader{folders: map[string]bool{}}
	for i, entry := range entries {
		var err error
		switch {
		case entry == "-" && stdin != nil:
			err = l.add(Source{Name: "stdin"}, stdin)
		case strings.Contains(entry, "\n") || strings.HasPrefix(entry, "{"):
			err = l.add(Source{Name: fmt.Sprintf("kubeadm_config[%d]", i)}, strings.NewReader(entry))
		default:
			err = l.addPath(entry)
		}
		if err != nil {
			return nil, err
		}
	}
	return l.sources, nil
}

type loader struct {
	sources []Source
	size    int
	// folders has those that were read for the current entry, by their real paths, so that a loop of links ends.
	folders map[string]bool
}

func (l *loader) add(source Source, reader io.Reader) (err error) {
	source.Content, err = io.ReadAll(io.LimitReader(reader, int64(MaxSize-l.size+1)))
	if l.size += len(source.Content); l.size > MaxSize {
		return tooLarge(source.Name)
	}
	l.sources = append(l.sources, source)
	return err
}

func (l *loader) addFile(source Source) error {
	file, err := os.Open(source.Name)
	if err != nil {
		return err
	}
	defer file.Close()
	return l.add(source, file)
}

func (l *loader) addPath(root string) error {
	if info, err := os.Stat(root); err != nil || !info.IsDir() {
		return l.addFile(Source{Name: root})
	}
	before := len(l.sources)
	clear(l.folders)
	err := l.addFolder(root)
	if err == nil && len(l.sources) == before {
		return fmt.Errorf("the folder %s has no .yaml, .yml or .json file", root)
	}
	return err
}

func (l *loader) addFolder(folder string) error {
	resolved, err := filepath.Abs(folder)
	if err == nil {
		resolved, err = filepath.EvalSymlinks(resolved)
	}
	if err != nil || l.folders[resolved] {
		return err
	}
	l.folders[resolved] = true
	entries, err := os.ReadDir(folder)
	for _, entry := range entries {
		if err == nil && !strings.HasPrefix(entry.Name(), ".") {
			err = l.addEntry(filepath.Join(folder, entry.Name()))
		}
	}
	return err
}

func (l *loader) addEntry(name string) error {
	info, err := os.Stat(name)
	extension := strings.ToLower(filepath.Ext(name))
	isTemplate := slices.Contains([]string{".yaml", ".yml", ".json"}, extension)
	switch {
	case err != nil && (isTemplate || extension == ""):
		// A broken link without an extension may have led to a folder of templates.
		return err
	case err != nil:
		return nil
	case info.IsDir():
		return l.addFolder(name)
	case isTemplate && info.Mode().IsRegular():
		// Opening a named pipe would wait for ever.
		return l.addFile(Source{Name: name, isFound: true})
	}
	return nil
}
