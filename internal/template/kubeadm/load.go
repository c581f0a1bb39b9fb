package kubeadm

import (
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// Load turns the entries of kubeadm_config into sources. An entry is "-" for stdin, a text if it has several lines or
// begins with "{", or else a file or a folder of this machine. A folder gives all the YAML and JSON files below it
// that are not hidden. stdin may be nil.
func Load(entries []string, stdin io.Reader) ([]Source, error) {
	var l loader
	for i, entry := range entries {
		var err error
		switch {
		case entry == "-" && stdin != nil:
			err = l.add("stdin", stdin)
		case strings.Contains(entry, "\n") || strings.HasPrefix(entry, "{"):
			err = l.add(fmt.Sprintf("kubeadm_config[%d]", i), strings.NewReader(entry))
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
}

func (l *loader) add(name string, reader io.Reader) error {
	content, err := io.ReadAll(io.LimitReader(reader, int64(MaxSize-l.size+1)))
	if err != nil {
		return err
	}
	l.size += len(content)
	if l.size > MaxSize {
		return tooLarge(name)
	}
	l.sources = append(l.sources, Source{name, content})
	return nil
}

func (l *loader) addFile(name string) error {
	file, err := os.Open(name)
	if err != nil {
		return err
	}
	defer file.Close()
	return l.add(name, file)
}

func (l *loader) addPath(root string) error {
	if info, err := os.Stat(root); err != nil || !info.IsDir() {
		return l.addFile(root)
	}
	before := len(l.sources)
	err := fs.WalkDir(os.DirFS(root), ".", func(relative string, entry fs.DirEntry, err error) error {
		if err != nil || relative == "." {
			return err
		}
		hidden := strings.HasPrefix(entry.Name(), ".")
		if hidden && entry.IsDir() {
			return fs.SkipDir
		}
		name := filepath.Join(root, relative)
		if hidden || !slices.Contains([]string{".yaml", ".yml", ".json"}, strings.ToLower(filepath.Ext(name))) {
			return nil
		}
		// Opening a named pipe would wait for ever.
		if info, err := os.Stat(name); err != nil || !info.Mode().IsRegular() {
			return err
		}
		return l.addFile(name)
	})
	if err == nil && len(l.sources) == before {
		return fmt.Errorf("the folder %s has no .yaml, .yml or .json file", root)
	}
	return err
}
