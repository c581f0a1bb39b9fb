package trace

import (
	"slices"
	"strings"

	"github.com/kubeletsvc/packer-plugin-kubelet/internal/base/lazy"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/base/pos"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/base/text"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/kubelet/flags"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/target"
)

// Script is text that may start kubelet: a file, or one word of a command.
type Script struct {
	pos.Origin // with Line 0 for a whole file
	Text       string
}

// Scripts is all the text behind one command, in any language.
// Its methods search that text. They give hints about scripts that cannot be evaluated, and never a verdict of wired.
type Scripts []Script

const maxScripts = 16

// ReadScripts reads the scripts that the words name, and those that they name in turn.
func ReadScripts(t *target.Target, words ...string) Scripts {
	var scripts Scripts
	seen := map[string]bool{}
	pending := slices.Concat(words, tokens(strings.Join(words, " ")))
	for ; len(pending) > 0 && len(scripts) < maxScripts; pending = pending[1:] {
		name := t.Files.Path(pending[0])
		if !t.Files.IsAbs(pending[0]) || seen[name] {
			continue
		}
		seen[name] = true
		if source, isText := readScript(t, name); isText {
			scripts = append(scripts, Script{pos.Origin{File: name}, source})
			pending = append(pending, tokens(source)...)
		}
	}
	return scripts
}

var scriptSuffix = lazy.Regexp(`(?i)\.(sh|ps1|cmd|bat)$`)

func readScript(t *target.Target, name string) (string, bool) {
	isMarkedExecutable := t.OS.HasModes && t.Files.IsExecutable(name)
	if !scriptSuffix().MatchString(name) && !isMarkedExecutable {
		return "", false
	}
	content, err := t.Files.ReadFile(name)
	source, decodeErr := text.Decode(content)
	return source, err == nil && decodeErr == nil
}

// tokens cuts text at every character that ends a path in sh, PowerShell or cmd.
func tokens(source string) []string {
	return strings.FieldsFunc(source, func(r rune) bool { return strings.ContainsRune(" \t\n\"'`;=(){},&|<>", r) })
}

// Kubelets lists the kubelet-like programs that the scripts name, other than self.
func (scripts Scripts) Kubelets(t *target.Target, self string) []string {
	var found []string
	for _, script := range scripts {
		for _, token := range append(tokens(script.Text), script.Text) {
			name := t.Files.Program(token)
			if !isNamedLikeKubelet(name) || !t.Files.IsAbs(token) || t.Files.Same(token, self) {
				continue
			}
			// A helper script may be named kubelet-something.
			if isCompiled(t, token) || name == "kubelet" && t.Files.IsExecutable(token) {
				found = append(found, t.Files.Path(token))
			}
		}
	}
	return found
}

// Mention returns the first place, outside comments, that holds the needle.
func (scripts Scripts) Mention(needle string) (pos.Origin, bool) {
	for origin, line := range scripts.lines {
		if strings.Contains(strings.ToLower(line), strings.ToLower(needle)) {
			return origin, true
		}
	}
	return pos.Origin{}, false
}

// lines yields each line that is not a comment.
func (scripts Scripts) lines(yield func(pos.Origin, string) bool) {
	for _, script := range scripts {
		lines := strings.Split(script.Text, "\n")
		for i, line := range lines {
			origin := script.Origin
			if origin.Line == 0 && len(lines) > 1 {
				origin.Line = i + 1
			}
			if !strings.HasPrefix(strings.TrimSpace(line), "#") && !yield(origin, line) {
				return
			}
		}
	}
}

// Flags picks out what looks like kubelet's flags, so that we can say which are dropped and which files they name.
// A value that follows its flag as a word of its own is joined to it with "=".
func (scripts Scripts) Flags() []flags.Word {
	var words []flags.Word
	fields := scripts.fields()
	for i, field := range fields {
		_, flag, hasDashes := strings.Cut(field.Text, "--")
		flag = withoutPunctuation(flag)
		if name, _, _ := strings.Cut(flag, "="); !hasDashes || !flags.IsKnown(name) {
			continue
		}
		flag = "--" + flag
		takesNext := flags.Parse([]string{flag})[0].LacksValue() && !strings.HasSuffix(field.Text, ";")
		if takesNext && isValue(fields[i+1].Text) {
			flag += "=" + withoutPunctuation(fields[i+1].Text)
		}
		words = append(words, flags.Word{Text: flag, Origin: field.Origin, Computed: strings.Contains(flag, "$")})
	}
	return words
}

// fields cuts the lines at white space. An empty word follows each line that is not continued, and the last line.
func (scripts Scripts) fields() []flags.Word {
	var fields []flags.Word
	for origin, line := range scripts.lines {
		line = strings.TrimSpace(line)
		// These marks continue a line in sh, PowerShell and cmd, and a comma continues a list.
		content := strings.TrimRight(line, "\\`^,")
		fields = append(fields, flags.Words(origin, strings.Fields(content)...)...)
		// A script that is one word of a command goes on in the next word.
		isOneWord := origin.Line > 0 && len(strings.Fields(line)) == 1 && strings.HasPrefix(line, "--")
		if content == line && !isOneWord {
			fields = append(fields, flags.Word{})
		}
	}
	return append(fields, flags.Word{})
}

// isValue reports whether a field can be a flag's value, and is not the next flag or the end of the command.
func isValue(field string) bool {
	value := withoutPunctuation(field)
	return value != "" && !strings.ContainsAny(value[:1], "-#&|<>")
}

var dropQuotes = strings.NewReplacer(`"`, "", "'", "", "`", "")

// withoutPunctuation removes the quotes and separators that belong to the script and not to the flag.
func withoutPunctuation(flag string) string {
	flag = strings.TrimRight(dropQuotes.Replace(flag), `,;\`)
	if strings.Count(flag, ")") > strings.Count(flag, "(") {
		return strings.TrimSuffix(flag, ")")
	}
	return flag
}
