package kubeletconfig

import (
	"cmp"
	"maps"
	"path"
	"slices"

	"github.com/kubeletsvc/packer-plugin-kubelet/internal/base/lazy"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/kubelet/flags"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/kubelet/tables"
)

// File is a configuration file.
type File struct {
	Path    string
	Content []byte
}

// Sources is all that decides kubelet's configuration.
type Sources struct {
	// Minor is the 34 of v1.34.3, or 0 if the release is unknown.
	Minor   int
	Windows bool
	Args    []flags.Word
	// Main is the file of --config. It is nil without that flag, and until a join has written the file.
	Main *File
	// DropIns are the files of --config-dir, in the order in which kubelet reads them.
	DropIns []File
}

// Staged returns the sources with kubeadm's default file in the place of one that a join has yet to write.
func (s Sources) Staged() Sources {
	if s.Main != nil {
		return s
	}
	if main := flags.Last(flags.ParseWords(s.Args), "config").Value; main != "" {
		s.Main = &File{Path: main, Content: []byte(kubeadmDefault)}
	}
	return s
}

// release is the minor release to merge as.
func (s Sources) release() int { return cmp.Or(s.Minor, tables.NewestReal) }

// Node is a node's configuration.
type Node struct {
	Sources Sources
	// Flags are those of the Sources' arguments.
	Flags []flags.Flag
	// Base is what the main file says, Files is that with the drop-ins on top, and Effective has the flags too.
	Base, Files, Effective Config
	// Read lists the files that were read, in order.
	Read []string
	// Faults lists what kubelet would refuse in the form of the files. The values at fault are left out above.
	Faults []*FileError
}

// Merge works out the configuration as the given release of kubelet does.
func Merge(sources Sources) Node {
	minor := sources.release()
	node := Node{Sources: sources, Flags: flags.ParseWords(sources.Args), Base: Config{}}
	if main := sources.Main; main == nil {
		node.Base.applyDefaults(minor)
	} else {
		read := readMain(mainFile{minor, sources.Windows, main.Path, string(main.Content)})
		node.Base = maps.Clone(read.Base)
		node.Read = slices.Clone(read.Read)
		node.Faults = slices.Clone(read.Faults)
	}
	if flags.Last(node.Flags, "config").Value == "" {
		node.Base = legacyDefaults()
		// kubelet fills these in before it reads its flags, so only the gates' own defaults count.
		node.Base.applyGatedDefaults(Config{}, minor)
	} else {
		node.Base.applyGatedDefaults(node.withFlagGates(node.Base), minor)
		node.Base.addEvictionDefaults(minor, sources.Windows)
	}

	node.Files = maps.Clone(node.Base)
	switch {
	case flags.Last(node.Flags, "config-dir").Value == "":
	case minor >= 32:
		node.patchWithDropIns()
	default:
		node.overlayDropIns()
	}
	node.Effective = maps.Clone(node.Files)
	// kubelet resets these two when it declares their flags, so a file cannot set them.
	delete(node.Effective, "logging.options.json.splitStream")
	delete(node.Effective, "logging.options.text.splitStream")
	node.Effective.applyFlags(node.Flags, minor)
	return node
}

// mainFile is all that decides what kubelet reads from the file of --config.
type mainFile struct {
	minor         int
	windows       bool
	path, content string
}

var readMain = lazy.Memo(func(main mainFile) Node {
	node := Node{Sources: Sources{Minor: main.minor}}
	node.Base = node.read(File{main.path, []byte(main.content)}, false).Flatten(main.path)
	if !main.windows {
		node.Base.resolvePaths(path.Dir(main.path))
	}
	node.Base.applyDefaults(main.minor)
	return node
})

// resolvePaths makes the paths in the main file relative to its folder. kubelet does not do this for drop-ins.
func (c Config) resolvePaths(dir string) {
	for _, field := range []string{
		"staticPodPath", "authentication.x509.clientCAFile", "tlsCertFile", "tlsPrivateKeyFile",
		"resolvConf", "podLogsDir", "volumePluginDir",
	} {
		setting := c[field]
		if name, _ := setting.Value.(string); name != "" && !path.IsAbs(name) {
			setting.Value = path.Join(dir, name)
			c[field] = setting
		}
	}
}

// withFlagGates returns the gates that hold while kubelet applies defaults. Here the file beats the flags.
func (n *Node) withFlagGates(file Config) Config {
	gates := Config{}
	gates.applyFlags(n.Flags, n.Sources.release())
	maps.Copy(gates, file)
	return gates
}

// patchWithDropIns merges as kubelet does from 1.32. It writes out its configuration with the defaults filled in,
// patches that with each drop-in, and then applies the defaults again.
func (n *Node) patchWithDropIns() {
	for _, path := range []string{"serializeImagePulls", "nodeStatusReportFrequency", "nodeStatusUpdateFrequency"} {
		n.Files.setDefault(path, n.Files.Text(path))
	}
	if len(n.Files.Items("enforceNodeAllocatable")) == 0 {
		// An empty list is not written out, so its default comes back.
		delete(n.Files, "enforceNodeAllocatable")
	}
	n.readDropIns(n.Files)
	n.Files.applyDefaults(n.Sources.release())
	n.Files.applyGatedDefaults(n.withFlagGates(n.Files), n.Sources.release())
}

// overlayDropIns merges as kubelet does up to 1.31. It patches the drop-ins together and decodes the result over its
// configuration. So a null undoes only earlier drop-ins, and a zero is not replaced by the default.
func (n *Node) overlayDropIns() {
	dropIns := Config{}
	n.readDropIns(dropIns)
	maps.Copy(n.Files, dropIns)
}

func (n *Node) readDropIns(into Config) {
	ofMain := len(n.Faults)
	for _, file := range n.Sources.DropIns {
		earlier := len(n.Faults)
		document := n.read(file, true)
		// kubelet checks types after the merge, so a later drop-in can replace a value of the wrong type.
		kept := slices.DeleteFunc(slices.Clone(n.Faults[ofMain:earlier]), func(fault *FileError) bool {
			return fault.Field != "" && document.line(fault.Field) != 0
		})
		n.Faults = slices.Replace(n.Faults, ofMain, earlier, kept...)
		into.patch(document, file.Path, "", document.Fields)
	}
}

// applyFlags replaces whole fields, except that feature gates and --vmodule add to those of the files. A flag that
// kubelet would refuse sets nothing.
func (c Config) applyFlags(parsed []flags.Flag, minor int) {
	seen := map[string]bool{}
	for _, flag := range parsed {
		known, _ := tables.Flags().Find(flag.Name, minor)
		if known.Field == "" {
			continue
		}
		value, ok := ParseFlagValue(known.Type, flag.Value)
		if !ok {
			continue
		}
		if !seen[flag.Name] && known.Type != tables.Gates && known.Type != tables.Modules {
			c.clear(known.Field)
		}
		seen[flag.Name] = true
		c.applyFlag(known, Setting{Value: value, Origin: flag.Origin, Flag: flag.String(), FlagName: flag.Name})
	}
}

func (c Config) applyFlag(flag tables.Flag, setting Setting) {
	pairs, isMap := setting.Value.(map[string]any)
	if !isMap {
		c.add(flag.Field, setting, flag.Type != tables.Taints)
		return
	}
	if len(pairs) == 0 && flag.Type != tables.Gates {
		// The empty setting records which flag emptied the map.
		setting.Value = nil
		c[flag.Field] = setting
	}
	for key, value := range pairs {
		setting.Value = value
		c.add(flag.Field+"."+key, setting, true)
	}
}

// add sets a value. If it is a list that appends, it goes after the items that are there.
func (c Config) add(path string, setting Setting, appends bool) {
	if items, isList := setting.Value.([]any); isList && appends {
		earlier, _ := c[path].Value.([]any)
		setting.Value = slices.Concat(earlier, items)
	}
	c[path] = setting
}
