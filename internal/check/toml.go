package check

import (
	"errors"
	"strings"

	"github.com/pelletier/go-toml/v2"

	"github.com/kubeletsvc/packer-plugin-kubelet/internal/base/lazy"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/base/pos"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/kubelet/flags"
)

// table is a table of TOML.
type table = map[string]any

// tomlFile is one file of a runtime's configuration.
type tomlFile struct {
	name  string
	lines []flags.Word
	// document is nil if the file is empty.
	document table
}

// valueAt follows keys through nested tables. It returns the zero value if there is no T at the end.
func valueAt[T any](value any, keys ...string) T {
	for _, key := range keys {
		parent, _ := value.(table)
		value = parent[key]
	}
	found, _ := value.(T)
	return found
}

type parsedTOML struct {
	document table
	err      error
}

var parseTOML = lazy.Memo(func(content string) (parsed parsedTOML) {
	parsed.err = toml.Unmarshal([]byte(strings.ToValidUTF8(content, "?")), &parsed.document)
	return parsed
})

// parse fills in the document. If that fails, it returns the place and the reason.
func (f *tomlFile) parse(content string) (pos.Origin, error) {
	at := pos.Origin{File: f.name}
	parsed := parseTOML(content)
	f.document = parsed.document
	if decodeError, ok := errors.AsType[*toml.DecodeError](parsed.err); ok {
		at.Line, _ = decodeError.Position()
	}
	return at, parsed.err
}

// find returns the first line that begins with a key, or else the file as a whole.
func (f tomlFile) find(key string) pos.Origin {
	for _, line := range f.lines {
		if strings.HasPrefix(line.Text, key) {
			return line.Origin
		}
	}
	return pos.Origin{File: f.name}
}

// override replaces a setting with the string at the keys of a table, if there is one.
func (f tomlFile) override(setting *flags.Word, section table, keys ...string) {
	value := valueAt[string](section, keys...)
	if value == "" {
		return
	}
	key := keys[len(keys)-1]
	*setting = flags.Word{Text: value, Origin: f.find(key)}
	// Several tables may have a key of this name.
	for _, line := range f.lines {
		if strings.Contains(line.Text, key) && strings.Contains(line.Text, value) {
			setting.Origin = line.Origin
			return
		}
	}
}

// texts returns the strings of a list at the top of the file.
func (f tomlFile) texts(key string) []string {
	var texts []string
	for _, item := range valueAt[[]any](f.document, key) {
		texts = append(texts, valueAt[string](item))
	}
	return texts
}
