package kubeletconfig

import (
	"maps"
	"strings"

	"github.com/kubeletsvc/packer-plugin-kubelet/internal/flags"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/kubelet/tables"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/tree"
)

// Setting is one field's value and where it was last set.
type Setting struct {
	Value any
	flags.Origin
	// Flag is the argument that set it, if one did.
	Flag string
	// Default marks a threshold that kubelet adds, and Legacy a default that it has only without --config.
	Default, Legacy bool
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

// legacyDefaults are the defaults that differ without --config. They leave kubelet's API open to all.
func legacyDefaults() map[string]any {
	return map[string]any{
		"authentication.anonymous.enabled": true,
		"authentication.webhook.enabled":   false,
		"authorization.mode":               "AlwaysAllow",
		"readOnlyPort":                     10255,
	}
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
		for path, value := range legacyDefaults() {
			node.Files[path] = Setting{Value: value, Legacy: true}
		}
	} else if files.Exists(main) {
		if err := node.read(files, files.Path(main)); err != nil {
			return node, err
		}
	}
	// kubelet fills these in before it merges the drop-ins.
	node.Files.addEvictionDefaults(node.windows)
	if dir := settings.Value("config-dir"); dir != "" {
		dropIns, err := findDropIns(files, files.Path(dir))
		if err != nil {
			return node, &FileError{dir, err}
		}
		if err := node.read(files, dropIns...); err != nil {
			return node, err
		}
	}
	node.Effective = maps.Clone(node.Files)
	node.Effective.applyFlags(args, settings)
	return node, nil
}

func (n *Node) read(files *tree.Tree, names ...string) error {
	for _, name := range names {
		n.Read = append(n.Read, name)
		var document Document
		content, err := files.ReadFile(name)
		if err == nil {
			document, err = Parse(content)
		}
		if err != nil {
			return &FileError{name, err}
		}
		n.Files.patch(document, name, "", document.Fields)
	}
	return nil
}

// addEvictionDefaults does so only if no threshold is set, or if they are to be merged.
func (c Config) addEvictionDefaults(windows bool) {
	for path := range c {
		if isWithin(path, "evictionHard") && c.Meaning("mergeDefaultEvictionSettings") != "true" {
			return
		}
	}
	defaults := fieldAt("evictionHard").Default
	if windows {
		defaults = "memory.available=500Mi,nodefs.available=10%,imagefs.available=15%"
	}
	for pair := range strings.SplitSeq(defaults, ",") {
		signal, threshold, _ := strings.Cut(pair, "=")
		if _, isSet := c["evictionHard."+signal]; !isSet {
			c["evictionHard."+signal] = Setting{Value: threshold, Default: true}
		}
	}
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
	for name, flag := range last {
		known, _ := tables.Flags().Latest(name)
		if known.Field == "" {
			continue
		}
		set := func(path string, value any) {
			c[path] = Setting{Value: value, Origin: args[flag.Index].Origin, Flag: flag.String()}
		}
		if known.Type != tables.Gates {
			c.clear(known.Field)
		}
		if fieldAt(known.Field).Type != tables.Pairs || known.Type == tables.Headers {
			set(known.Field, settings.Value(name))
			continue
		}
		for key, value := range settings[name] {
			set(known.Field+"."+key, value)
		}
		if len(settings[name]) == 0 && known.Type != tables.Gates {
			set(known.Field, nil)
		}
	}
}
