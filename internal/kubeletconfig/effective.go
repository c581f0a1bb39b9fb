package kubeletconfig

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/kubeletsvc/packer-plugin-kubelet/internal/flags"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/tree"
)

// Setting is one field's value and where it was last set.
type Setting struct {
	Value any
	flags.Origin
	// Flag is the argument that set it, if one did.
	Flag string
}

// Config is a configuration flattened to dotted paths. A list is one value.
type Config map[string]Setting

// Flatten returns the document's fields as read from a file.
func (d Document) Flatten(file string) Config {
	config := Config{}
	config.patch(d, file, "", d.Fields)
	return config
}

// patch applies a JSON merge patch: maps merge, null deletes, the rest replaces.
func (c Config) patch(d Document, file, prefix string, values map[string]any) {
	for name, value := range values {
		path := prefix + name
		switch value := value.(type) {
		case map[string]any:
			c.patch(d, file, path+".", value)
		case nil:
			c.clear(path)
		default:
			c[path] = Setting{Value: value, Origin: flags.Origin{File: file, Line: d.Lines[path]}}
		}
	}
}

func (c Config) clear(path string) {
	maps.DeleteFunc(c, func(other string, _ Setting) bool { return other == path || strings.HasPrefix(other, path+".") })
}

// Node is a node's configuration.
type Node struct {
	// Files is what the files say, and Effective is that with the flags on top.
	Files, Effective Config
	// Read lists the files that were read, in order.
	Read []string
}

// FileError is a configuration file that kubelet would stop at.
type FileError struct {
	File string
	Err  error
}

func (e *FileError) Error() string { return e.File + ": " + e.Err.Error() }
func (e *FileError) Unwrap() error { return e.Err }

// Load works out the configuration that kubelet would have with these
// arguments. The main file may be absent, as it is until the node joins.
func Load(files *tree.Tree, args []flags.Word) (Node, error) {
	node := Node{Files: Config{}}
	settings := flags.Meaning(flags.Texts(args))
	if main := settings.Value("config"); main != "" && files.Exists(main) {
		node.Read = append(node.Read, files.Path(main))
	}
	if dir := settings.Value("config-dir"); dir != "" {
		dropIns, err := findDropIns(files, files.Path(dir))
		if err != nil {
			return node, &FileError{dir, err}
		}
		node.Read = append(node.Read, dropIns...)
	}
	for _, name := range node.Read {
		var document Document
		content, err := files.ReadFile(name)
		if err == nil {
			document, err = Parse(content)
		}
		if err != nil {
			return node, &FileError{name, err}
		}
		node.Files.patch(document, name, "", document.Fields)
	}
	node.Effective = maps.Clone(node.Files)
	node.Effective.applyFlags(args, settings)
	return node, nil
}

func findDropIns(files *tree.Tree, dir string) ([]string, error) {
	entries, err := files.ReadDir(dir)
	var found []string
	for _, entry := range entries {
		name := files.Path(dir, entry.Name)
		if entry.Type.IsDir() {
			nested, err := findDropIns(files, name)
			if err != nil {
				return nil, err
			}
			found = append(found, nested...)
		} else if strings.HasSuffix(name, ".conf") {
			found = append(found, name)
		}
	}
	return found, err
}

// applyFlags replaces whole fields, except that feature gates merge.
func (c Config) applyFlags(args []flags.Word, settings flags.Settings) {
	last := map[string]flags.Flag{}
	for _, flag := range flags.Parse(flags.Texts(args)) {
		last[flag.Name] = flag
	}
	for path, field := range fields {
		flag, given := last[field.flag]
		if !given || field.flag == "" {
			continue
		}
		if field.valueType != gates {
			c.clear(path)
		}
		for key, value := range settings[field.flag] {
			c[strings.TrimSuffix(path+"."+key, ".")] = Setting{Value: value, Origin: args[flag.Index].Origin, Flag: flag.String()}
		}
	}
}

// Difference is one field that two configurations read differently.
type Difference struct {
	Path             string
	Expected, Actual string
	// Stated is false if the expected configuration leaves the field out.
	Stated bool
	Source Setting
}

// Compare lists the fields whose meanings differ, in path order.
func Compare(expected, actual Config) []Difference {
	paths := slices.AppendSeq(slices.Collect(maps.Keys(expected)), maps.Keys(actual))
	slices.Sort(paths)
	var differences []Difference
	for _, path := range slices.Compact(paths) {
		if expected.Meaning(path) == actual.Meaning(path) {
			continue
		}
		_, stated := expected[path]
		differences = append(differences, Difference{path, expected.show(path), actual.show(path), stated, actual.source(path)})
	}
	return differences
}

// source also finds the flag that wiped out a key by replacing its whole field.
func (c Config) source(path string) Setting {
	if setting, ok := c[path]; ok {
		return setting
	}
	top, _, _ := strings.Cut(path, ".")
	for _, sibling := range slices.Sorted(maps.Keys(c)) {
		if fields[top].valueType == pairs && strings.HasPrefix(sibling, top+".") && c[sibling].Flag != "" {
			return c[sibling]
		}
	}
	return Setting{}
}

func (c Config) show(path string) string {
	setting, ok := c[path]
	switch fallback := fieldAt(path).fallback; {
	case strings.HasPrefix(path, "staticPodURLHeader") && ok:
		return "(hidden)" // These carry credentials.
	case ok && scalarText(setting.Value) == "":
		return `""`
	case ok:
		return scalarText(setting.Value)
	case fallback != "":
		return fmt.Sprintf("unset (%s)", fallback)
	}
	return "unset"
}
