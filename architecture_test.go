package main

import (
	"compress/gzip"
	"go/parser"
	"go/token"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

const module = "github.com/kubeletsvc/packer-plugin-kubelet"

// importGraph maps a package of the product to what it imports, on any system. Our own
// packages go by their folders, and the root by ".". Tests and their tools are left out.
type importGraph map[string][]string

func readImports(t *testing.T) importGraph {
	graph := importGraph{}
	notProduct := []string{".git", "builder-tests", "examples", "scripts", "internal/base/testkit"}
	require.NoError(t, filepath.WalkDir(".", func(name string, entry fs.DirEntry, err error) error {
		if err == nil && entry.IsDir() && slices.Contains(notProduct, filepath.ToSlash(name)) {
			return fs.SkipDir
		}
		if err != nil || !strings.HasSuffix(name, ".go") || strings.HasSuffix(name, "_test.go") {
			return err
		}
		file, err := parser.ParseFile(token.NewFileSet(), name, nil, parser.ImportsOnly)
		if err != nil {
			return err
		}
		folder := filepath.ToSlash(filepath.Dir(name))
		for _, imported := range file.Imports {
			graph[folder] = append(graph[folder], strings.TrimPrefix(strings.Trim(imported.Path.Value, `"`), module+"/"))
		}
		return nil
	}))
	return graph
}

// reach returns all that a package imports, directly or through our other packages.
func (g importGraph) reach(from string) []string {
	reached := slices.Clone(g[from])
	for i := 0; i < len(reached); i++ {
		for _, next := range g[reached[i]] {
			if !slices.Contains(reached, next) {
				reached = append(reached, next)
			}
		}
	}
	return reached
}

// within returns those of the packages that are one of the roots, or are below one.
func within(packages []string, roots ...string) []string {
	return slices.DeleteFunc(slices.Clone(packages), func(name string) bool {
		return !slices.ContainsFunc(roots, func(root string) bool { return strings.HasPrefix(name+"/", root+"/") })
	})
}

// layers are the folders of internal. Each imports only those before it. The launcher stands apart.
var layers = []string{
	"base", "finding", "target", "kubelet", "script", "service", "start", "check", "judge", "template", "change",
	"report", "engine", "front",
}

func TestEachFolderImportsOnlyThoseAboveIt(t *testing.T) {
	entries, err := os.ReadDir("internal")
	require.NoError(t, err)
	var folders []string
	for _, entry := range entries {
		folders = append(folders, entry.Name())
	}
	assert.ElementsMatch(t, append([]string{"launcher"}, layers...), folders)

	layerOf := func(name string) int { return slices.Index(layers, strings.Split(name, "/")[1]) }
	for importer, imports := range readImports(t) {
		if len(within([]string{importer}, "internal")) == 0 || layerOf(importer) < 0 {
			continue
		}
		for _, imported := range within(imports, "internal") {
			assert.LessOrEqual(t, layerOf(imported), layerOf(importer), "%s imports %s", importer, imported)
		}
	}
}

// A finding's wording is for people. A decision that rested on it would change when a sentence is improved.
func TestOnlyJudgeWritesASeverityAndOnlyReportRendersAText(t *testing.T) {
	allowedIn := map[string][]string{
		`\.(Severity|LoweredBy) = |\b(Severity|LoweredBy): +(finding\.|&)`: {"internal/judge"},
		`\.Render\(\)`: {"internal/finding", "internal/report"},
		`(strings\.(Contains|Has|Cut|Index)\w*|MatchString)\(\w+\.(Message|Fix)\b`: nil,
	}
	for folder := range readImports(t) {
		files, err := filepath.Glob(folder + "/*.go")
		require.NoError(t, err)
		files = slices.DeleteFunc(files, func(name string) bool { return strings.HasSuffix(name, "_test.go") })
		for pattern, allowed := range allowedIn {
			if len(within([]string{folder}, allowed...)) > 0 {
				continue
			}
			forbidden := regexp.MustCompile(pattern)
			for _, name := range files {
				assert.Empty(t, forbidden.FindString(read(t, name)), name)
			}
		}
	}
}

func TestWhatAPackageMustNotImport(t *testing.T) {
	graph := readImports(t)
	acting := []string{"os", "syscall", "net/http", "golang.org/x/sys"}
	for _, rule := range []struct {
		name, from string
		// directly is set where a forbidden package is needed further down, for the types of plain data.
		directly  bool
		forbidden []string
	}{
		{
			name: "the launcher only starts kubelet", from: "internal/launcher",
			forbidden: []string{"internal/report", "internal/change", "internal/target", "internal/service"},
		},
		{
			name: "a check cannot write or run", from: "internal/check", directly: true,
			forbidden: append([]string{"internal/base/process", "internal/service/manager"}, acting...),
		},
		{name: "a start is read through a Target", from: "internal/start", directly: true, forbidden: acting},
		{name: "stored formats stand alone", from: "internal/change/stored", forbidden: []string{"internal"}},
		{
			name: "the agent has nothing that only a workstation needs", from: "cmd/kubeletsvc-agent",
			forbidden: []string{
				"provisioner", "internal/target/image",
				"internal/template", "github.com/hashicorp", "net/http", "testing",
				"github.com/diskfs", "github.com/lima-vm", "github.com/masahiro331", "github.com/klauspost",
			},
		},
	} {
		t.Run(rule.name, func(t *testing.T) {
			imports := graph.reach(rule.from)
			if rule.directly {
				imports = graph[rule.from]
			}
			require.NotEmpty(t, imports, "there is no package %s", rule.from)
			assert.Empty(t, within(imports, rule.forbidden...))
		})
	}
}

func TestWhoMayImportAPackage(t *testing.T) {
	graph := readImports(t)
	for _, rule := range []struct {
		name string
		// imported is a regular expression for the whole of a package's name.
		imported string
		allowed  []string
	}{
		// The agent's start-up needs the probe's other half, the recorder.
		{"only the engine probes", "internal/change/probe", []string{"internal/engine", "internal/front/agent"}},
		{"only the plugin knows Packer", "github.com/hashicorp/packer-plugin-sdk/.*", []string{".", "provisioner"}},
		{"only the registry knows systemd", "internal/service/systemd", []string{"internal/service/registry"}},
		{"only the registry knows OpenRC", "internal/service/openrc", []string{"internal/service/registry"}},
		{"only the registry knows nssm", "internal/service/nssm", []string{"internal/service/registry"}},
		{"only the registry knows winservice", "internal/service/winservice", []string{"internal/service/registry"}},
		{"only the full command sums up fleets", "internal/report/fleet", []string{"internal/front/full"}},
		{"only tests use the test kit", "internal/base/testkit", nil},
	} {
		t.Run(rule.name, func(t *testing.T) {
			isImported := regexp.MustCompile("^" + rule.imported + "$").MatchString
			var importers []string
			for importer, imports := range graph {
				if slices.ContainsFunc(imports, isImported) {
					importers = append(importers, importer)
				}
			}
			assert.ElementsMatch(t, rule.allowed, importers)
		})
	}
}

func TestPackageManagerHoldsOnlyTheInterface(t *testing.T) {
	files, err := filepath.Glob("internal/service/manager/*.go")
	require.NoError(t, err)
	var functions []string
	for _, name := range files {
		if !strings.HasSuffix(name, "_test.go") {
			functions = append(functions, regexp.MustCompile(`(?m)^func .\w+`).FindAllString(read(t, name), -1)...)
		}
	}
	assert.Equal(t, []string{"func Runs"}, functions, "Runs only asks the interface a question")
}

// Every byte of the agent crosses WinRM, so its size has a budget.
func TestTheAgentIsSmall(t *testing.T) {
	const (
		maxSize           = 9_000_000
		maxCompressedSize = 3_300_000
	)
	builds, err := filepath.Glob("provisioner/payload/builds/*.gz")
	require.NoError(t, err)
	if len(builds) == 0 {
		t.Skip("needs make build, which make test runs first")
	}
	for _, name := range builds {
		t.Run(filepath.Base(name), func(t *testing.T) {
			compressed := read(t, name)
			reader, err := gzip.NewReader(strings.NewReader(compressed))
			require.NoError(t, err)
			size, err := io.Copy(io.Discard, reader)
			require.NoError(t, err)
			t.Logf("%d bytes, and %d compressed", size, len(compressed))
			assert.Less(t, size, int64(maxSize))
			assert.Less(t, len(compressed), maxCompressedSize)
		})
	}
}

// A release of ansible-core may change its private names, so one file has all our uses of them.
func TestOneFileUsesAnsiblesPrivateNames(t *testing.T) {
	files, err := filepath.Glob("ansible-module/collection/plugins/*/*.py")
	require.NoError(t, err)
	var users []string
	for _, name := range files {
		source := read(t, name)
		for _, private := range regexp.MustCompile(`\.(_[a-z]\w*)`).FindAllStringSubmatch(source, -1) {
			if !strings.Contains(source, "def "+private[1]+"(") {
				users = append(users, filepath.Base(name))
			}
		}
	}
	assert.Equal(t, []string{"ansible_internals.py"}, slices.Compact(users))
}
