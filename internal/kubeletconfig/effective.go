package kubeletconfig

import (
	"maps"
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
	// Legacy marks a default that kubelet has only without --config.
	Legacy bool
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
	maps.DeleteFunc(c, func(other string, _ Setting) bool { return isWithin(other, path) })
}

func isWithin(path, parent string) bool { return path == parent || strings.HasPrefix(path, parent+".") }

// Node is a node's configuration.
type Node struct {
	// Files is what the files say, and Effective is that with the flags on top.
	Files, Effective Config
	// Read lists the files that were read, in order.
	Read    []string
	windows bool
}

// legacyDefaults leave kubelet's API open to all.
var legacyDefaults = map[string]any{
	"authentication.anonymous.enabled": true, "authentication.webhook.enabled": false, "authorization.mode": "AlwaysAllow", "readOnlyPort": 10255,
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
	node := Node{Files: Config{}, windows: files.IsWindows()}
	settings := flags.Meaning(flags.Texts(args))
	if main := settings.Value("config"); main == "" {
		for path, value := range legacyDefaults {
			node.Files[path] = Setting{Value: value, Legacy: true}
		}
	} else if files.Exists(main) {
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
		if field.valueType == pairs && len(settings[field.flag]) == 0 {
			c[path] = Setting{Origin: args[flag.Index].Origin, Flag: flag.String()}
		}
		for key, value := range settings[field.flag] {
			c[strings.TrimSuffix(path+"."+key, ".")] = Setting{Value: value, Origin: args[flag.Index].Origin, Flag: flag.String()}
		}
	}
}
