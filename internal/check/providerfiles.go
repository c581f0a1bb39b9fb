package check

import (
	"maps"
	"path"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/kubeletsvc/packer-plugin-kubelet/internal/start"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/target"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/target/tree"
)

// providerFiles is what the two flags for image credential providers name.
type providerFiles struct {
	Config, Folder namedFile
	// ConfigIsFolder means that Config names a folder of files, which kubelet accepts from 1.34.
	ConfigIsFolder bool
	// Incomplete means that there is a file that we could not read.
	Incomplete bool
	Documents  []providerDocument
}

// providerDocument is one CredentialProviderConfig.
type providerDocument struct {
	File string `yaml:"-"`
	// Malformed says why the file does not parse.
	Malformed  string `yaml:"-"`
	APIVersion string `yaml:"apiVersion"`
	Kind       string
	Providers  []credentialProvider
}

// credentialProvider is one credential provider. Its arguments and environment may hold secrets, so they are not kept.
type credentialProvider struct {
	Name                 string
	APIVersion           string         `yaml:"apiVersion"`
	MatchImages          []string       `yaml:"matchImages"`
	DefaultCacheDuration any            `yaml:"defaultCacheDuration"`
	TokenAttributes      map[string]any `yaml:"tokenAttributes"`

	Line int `yaml:"-"`
	// Fields names all the fields that it has, and Mistyped those of args and env that hold more than text.
	Fields, Mistyped []string `yaml:"-"`
	// MissingProgram is the program that kubelet would look for in vain, or "".
	MissingProgram string `yaml:"-"`
}

// UnmarshalYAML also notes the line on which the provider begins, and the form of its fields.
func (p *credentialProvider) UnmarshalYAML(node *yaml.Node) error {
	type provider credentialProvider // This type lacks the method, so that Decode does not call it again.
	p.Line = node.Line
	if err := node.Decode((*provider)(p)); err != nil {
		return err
	}
	var fields map[string]any
	err := node.Decode(&fields)
	p.Fields = slices.Sorted(maps.Keys(fields))
	if !isListOf(fields["args"], isText) {
		p.Mistyped = append(p.Mistyped, "args")
	}
	if !isListOf(fields["env"], isVariable) {
		p.Mistyped = append(p.Mistyped, "env")
	}
	return err
}

func isListOf(value any, isItem func(any) bool) bool {
	items, isList := value.([]any)
	return value == nil || isList && !slices.ContainsFunc(items, func(item any) bool { return !isItem(item) })
}

func isText(value any) bool {
	switch value.(type) {
	case bool, int, float64, []any, map[string]any:
		return false
	}
	return true
}

func isVariable(value any) bool {
	variable, isMapping := value.(map[string]any)
	return value == nil || isMapping && isText(variable["name"]) && isText(variable["value"])
}

func readProviders(s *start.Start) providerFiles {
	t := s.Target
	p := providerFiles{
		Config: fileOfFlag(s, "--image-credential-provider-config"),
		Folder: fileOfFlag(s, "--image-credential-provider-bin-dir"),
	}
	info, err := t.Files.Stat(p.Config.path)
	if err != nil || !t.Files.IsAbs(p.Config.path) {
		p.Incomplete = true
		return p
	}
	names := []string{t.Files.Path(p.Config.path)}
	if info.Mode.IsDir() {
		p.ConfigIsFolder = true
		names, err = providerFilesIn(t, p.Config.path)
		p.Incomplete = err != nil
	}
	for _, name := range names {
		content, err := t.Files.ReadFile(name)
		if err != nil {
			p.Incomplete = true
			continue
		}
		document := providerDocument{File: name}
		if err := yaml.Unmarshal(content, &document); err != nil {
			document = providerDocument{File: name, Malformed: strings.Join(strings.Fields(err.Error()), " ")}
		}
		for i, provider := range document.Providers {
			document.Providers[i].MissingProgram = missingProvider(t, p.Folder.path, provider.Name)
		}
		p.Documents = append(p.Documents, document)
	}
	return p
}

func providerFilesIn(t *target.Target, dir string) ([]string, error) {
	entries, err := t.Files.ReadDir(dir)
	var names []string
	for _, entry := range entries {
		if !entry.Type.IsDir() && slices.Contains([]string{".json", ".yaml", ".yml"}, path.Ext(entry.Name)) {
			names = append(names, t.Files.Path(dir, entry.Name))
		}
	}
	return names, err
}

// missingProvider searches as Go's exec.LookPath does, which is what kubelet calls.
func missingProvider(t *target.Target, dir, name string) string {
	if !t.Files.IsAbs(dir) || !t.Files.Exists(dir) || name == "" {
		return ""
	}
	program := t.Files.Path(dir, name)
	candidates := []string{program}
	if !t.OS.UsesExecve {
		candidates = []string{program + ".exe", program + ".com", program + ".bat", program + ".cmd"}
		if path.Ext(name) != "" {
			candidates = slices.Insert(candidates, 0, program)
		}
	}
	for _, candidate := range candidates {
		_, err := t.Files.Stat(candidate)
		if t.Files.IsExecutable(candidate) || err != nil && !tree.IsAbsent(err) {
			return ""
		}
	}
	return candidates[0]
}
