package start

import (
	"slices"
	"strings"

	"github.com/kubeletsvc/packer-plugin-kubelet/internal/base/pos"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/kubelet/flags"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/target"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/target/tree"
)

func readFlagsFile(t *target.Target, path string) (FlagsFile, error) {
	file := FlagsFile{Origin: pos.Origin{File: path}}
	content, err := t.Files.ReadFile(path)
	if tree.IsAbsent(err) {
		return file, nil
	} else if err != nil {
		return file, err
	}
	parsed, err := flags.ParseFile(content)
	file.Content = content
	file.Line = parsed.Line
	file.Meant = parsed.Args
	if err != nil {
		file.Malformed = err.Error()
		file.Meant = guessFlags(content)
	}
	return file, nil
}

// guessFlags picks the plain flags out of a file that does not parse.
func guessFlags(content []byte) []string {
	readable := strings.ToValidUTF8(strings.ReplaceAll(string(content), "\x00", ""), "\ufffd")
	var guessed []string
	for line := range strings.Lines(readable) {
		_, rest, hasFlag := strings.Cut(line, "--")
		if hasFlag && !strings.HasPrefix(strings.TrimSpace(line), "#") {
			guessed = append(guessed, strings.Fields("--"+strings.TrimRight(rest, "\"' \r\n"))...)
		}
	}
	return slices.DeleteFunc(guessed, func(arg string) bool {
		return !strings.HasPrefix(arg, "--") || !flags.IsPlain(arg)
	})
}
