package check

import (
	"bytes"
	"cmp"
	"io"
	"maps"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/kubeletsvc/packer-plugin-kubelet/internal/base/lazy"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/base/pos"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/base/text"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/finding"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/kubelet/flags"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/start"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/target"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/target/tree"
)

// containerd is its configuration, as it is being read.
type containerd struct {
	t *target.Target
	// files are the main file and its imports, in containerd's order.
	files    []tomlFile
	findings []finding.Finding
	// has reports whether the program has a trait. It searches the program, so it is asked only where that matters.
	has func(trait) bool
}

// trait is a text in containerd's program that shows what its release does. Packagers stamp the version itself
// in too many ways, and add later releases' checks to earlier ones.
type trait string

const (
	isVersion1      trait = "github.com/containerd/containerd/cmd/containerd"
	isVersion2      trait = "github.com/containerd/containerd/v2/cmd/containerd"
	limitsVersionV1 trait = "unsupported config version"
	limitsVersionV2 trait = "expected containerd config version"
	limitsImports   trait = "higher than root config version"
	readsVersion4   trait = grpcServer
)

// ContainerdTraits asks containerd's program which traits it has.
var ContainerdTraits = tree.Question{Name: "containerd traits", Answer: func(content *io.SectionReader) string {
	sought := []trait{isVersion1, isVersion2, limitsVersionV1, limitsVersionV2, limitsImports, readsVersion4}
	var found []string
	tree.Search(content, tree.MaxProgramSize, len(isVersion2), func(window []byte) bool {
		sought = slices.DeleteFunc(sought, func(each trait) bool {
			isFound := bytes.Contains(window, []byte(each))
			if isFound {
				found = append(found, string(each))
			}
			return isFound
		})
		return false
	})
	return strings.Join(slices.Sorted(slices.Values(found)), ",")
}}

// grpcServer is the plugin that has the socket's address from version 4 of the configuration.
const grpcServer = "io.containerd.server.v1.grpc"

var (
	containerdFileOption   = lazy.Regexp(`[\s"'](?:--?config|-c)[= ]+(?:"([^"]+)"|([^\s"']+))`)
	containerdSocketOption = lazy.Regexp(`containerd(?:\.exe)?["']? (?:.* )?(?:--?address|-a)[= ]+["']?([^\s"']+)`)
)

func readContainerd(s *start.Start) runtimeConfig {
	t := s.Target
	main := "/etc/containerd/config.toml"
	if t.Windows != nil {
		main = t.Files.Path("/Program Files/containerd/config.toml")
	}
	main = cmp.Or(optionOfService(t, "containerd", containerdFileOption()).Text, main)
	if !t.Files.IsAbs(main) || !strings.HasSuffix(main, ".toml") {
		return runtimeConfig{} // The service names a file in a way that we cannot follow.
	}
	program := t.FindProgram("containerd")
	c := &containerd{t: t, has: func(wanted trait) bool {
		return slices.Contains(strings.Split(s.Examine(program, ContainerdTraits), ","), string(wanted))
	}}
	isWhole := c.load(main)
	c.findDisabledCRI()
	if !isWhole {
		return runtimeConfig{findings: c.findings}
	}

	c.checkCRI()
	config := runtimeConfig{
		findings:    c.findings,
		tellsDriver: func() bool { return !c.has(isVersion1) },
		driverFix: func(driver string) finding.Text {
			return finding.Textf("Set SystemdCgroup = %t in the options of containerd's default runtime, "+
				"and restart containerd.", driver == "systemd")
		},
	}
	for _, file := range c.files {
		file.override(&config.socket, file.document, "grpc", "address")
		if valueAt[table](file.document, "plugins", grpcServer) != nil && (versionOf(file) >= 4 || c.has(readsVersion4)) {
			file.override(&config.socket, file.document, "plugins", grpcServer, "address")
		}
	}
	config.socket = cmp.Or(optionOfService(t, "containerd", containerdSocketOption()), config.socket)
	if program != "" {
		config.driver = c.driver()
	}
	return config
}

func versionOf(file tomlFile) int64 { return valueAt[int64](file.document, "version") }

// refusal is a reason for which containerd, or its CRI plugin, does not start.
func refusal(at pos.Origin, isCertain bool, reason finding.Text) finding.Finding {
	outcome := "may not"
	if isCertain {
		outcome = "will not"
	}
	return finding.RuntimeConfigBroken.At(at, "containerd %s serve kubelet, because %v.", outcome, reason).
		CertainIf(isCertain).Fixf("Correct containerd's configuration before it next starts.")
}

func (c *containerd) refuses(at pos.Origin, isCertain bool, format string, args ...any) {
	c.findings = append(c.findings, refusal(at, isCertain, finding.Textf(format, args...)))
}

// load reads the main file and its imports. It returns false if one of them cannot be read or parsed.
func (c *containerd) load(main string) (isWhole bool) {
	t := c.t
	if t.Lacks(main) {
		c.files = []tomlFile{{name: main, document: table{"version": int64(2)}}}
		return true
	}
	isWhole = true
	seen := map[string]bool{}
	for pending := []string{main}; len(pending) > 0; pending = pending[1:] {
		name := t.Files.Path(pending[0])
		if seen[name] {
			continue
		}
		seen[name] = true
		content, err := t.Files.ReadFile(name)
		file := tomlFile{name: name, lines: settingLines(t, name)}
		if err != nil || !c.parse(&file, content) {
			return false
		}
		c.files = append(c.files, file)
		c.checkVersion(file)
		c.checkPluginNames(file)
		for _, pattern := range file.texts("imports") {
			if !t.Files.IsAbs(pattern) {
				pattern = t.Files.Path(t.Files.Dir(name), pattern)
			}
			if strings.Contains(pattern, "*") || !t.Lacks(pattern) {
				pending = append(pending, t.Glob(pattern)...)
				continue
			}
			isWhole = false
			if stateOf(t, pattern) == absent {
				// The service may write the file before it starts containerd.
				isNamed := anyContains(settingLines(t, serviceFiles(t, "containerd")...), t.Files.Base(pattern))
				reason := finding.Textf("it imports %s, which does not exist", pattern)
				c.findings = append(c.findings, refusal(file.find("imports"), !isNamed, reason).Lacking(finding.File(pattern)))
			}
		}
	}
	return isWhole
}

// Other parsers allow an inline table over several lines, and a heading for a table that a dotted key has made.
var forgivableTOML = lazy.Regexp(`=\s*\{[^}]*$|^("[^"]*"|[\w-]+)\.`)

// parse uses the parser of containerd 2. That of 1.x forgives a little more.
func (c *containerd) parse(file *tomlFile, content []byte) bool {
	if text.IsUTF16(content) {
		c.refuses(file.find(""), true, "the file is in UTF-16")
		return false
	}
	plain := strings.TrimPrefix(string(content), "\ufeff")
	if (len(plain) < len(content) || !utf8.Valid(content)) && !c.has(isVersion1) {
		c.refuses(file.find(""), c.has(isVersion2), "from 2.0 it reads only UTF-8 without a byte-order mark")
	}
	at, err := file.parse(plain)
	if err != nil {
		isForgivable := func(line flags.Word) bool { return forgivableTOML().MatchString(line.Text) }
		c.refuses(at, !slices.ContainsFunc(file.lines, isForgivable), "the file does not parse (%v)", err)
	}
	return err == nil
}

// checkVersion holds the version of a file against what the program reads.
func (c *containerd) checkVersion(file tomlFile) {
	const newest = 4
	at := file.find("version")
	version, isNumber := file.document["version"].(int64)
	switch main := versionOf(c.files[0]); {
	case !isNumber && file.document["version"] != nil:
		c.refuses(at, true, "version must be a number without quotes")
	case version > 2 && c.has(isVersion1):
		// The releases that do not stop at it pass over the sections that version 3 brought.
		c.refuses(at, c.has(limitsVersionV1), "version %d of the configuration is too new for containerd 1.x", version)
	case version > 3 && c.has(limitsVersionV2) && !c.has(readsVersion4):
		c.refuses(at, true, "version %d of the configuration needs containerd 2.3 or later", version)
	case version > newest:
		c.refuses(at, false, "no release that we know of reads version %d of the configuration", version)
	case main != 0 && version > main && c.has(limitsImports):
		c.refuses(at, true, "this import has version %d, and the main file only %d", version, main)
	}
}

func (c *containerd) checkPluginNames(file tomlFile) {
	for _, key := range []string{"imports", "disabled_plugins", "required_plugins"} {
		if !isListOf(file.document[key], isText) {
			c.refuses(file.find(key), true, "%s must be a list of names", key)
		}
	}
	if versionOf(file) < 2 {
		return
	}
	const short = "from version 2 a plugin needs its full name, which %q is not"
	for _, name := range file.texts("disabled_plugins") {
		if !strings.Contains(name, ".") && name != criV1 { // That one has a finding of its own.
			c.refuses(file.find("disabled_plugins"), true, short, name)
		}
	}
	for _, name := range slices.Sorted(maps.Keys(valueAt[table](file.document, "plugins"))) {
		// containerd 2 passes over such a section.
		if !strings.Contains(name, ".") && !c.has(isVersion2) {
			c.refuses(file.find("[plugins."+name), c.has(isVersion1), short, name)
		}
	}
}
