package manager

import (
	"slices"
	"strings"

	"github.com/kubeletsvc/packer-plugin-kubelet/internal/flags"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/guest"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/text"
)

// Script is text that may start kubelet: a file, or one word of a command.
type Script struct {
	flags.Origin // with Line 0 for a whole file
	Text         string
}

// Scripts is all the text behind one command.
type Scripts []Script

const maxScripts = 16

// ReadScripts reads the scripts that the words name, and those that they name in turn.
func ReadScripts(g *guest.Guest, words ...string) Scripts {
	var scripts Scripts
	seen := map[string]bool{}
	pending := slices.Concat(words, tokens(strings.Join(words, " ")))
	for ; len(pending) > 0 && len(scripts) < maxScripts; pending = pending[1:] {
		if name := g.Files.Path(pending[0]); g.Files.IsAbs(pending[0]) && !seen[name] {
			seen[name] = true
			if source, ok := readScript(g, name); ok {
				scripts = append(scripts, Script{flags.Origin{File: name}, source})
				pending = append(pending, tokens(source)...)
			}
		}
	}
	return scripts
}

func hasScriptSuffix(name string) bool {
	return slices.ContainsFunc([]string{".sh", ".ps1", ".cmd", ".bat"}, func(suffix string) bool {
		return strings.HasSuffix(strings.ToLower(name), suffix)
	})
}

func readScript(g *guest.Guest, name string) (string, bool) {
	if !hasScriptSuffix(name) && (g.Files.IsWindows() || !g.Files.IsExecutable(name)) {
		return "", false
	}
	content, err := g.Files.ReadFile(name)
	if err != nil {
		return "", false
	}
	source, err := text.Decode(content)
	return source, err == nil
}

func tokens(source string) []string {
	return strings.FieldsFunc(source, func(r rune) bool { return strings.ContainsRune(" \t\n\"'`;=(){},&|<>", r) })
}

// Kubelets lists the kubelet-like programs that the scripts name, other than self.
func (scripts Scripts) Kubelets(g *guest.Guest, self string) []string {
	var found []string
	for _, script := range scripts {
		for _, token := range append(tokens(script.Text), script.Text) {
			name := g.Files.Program(token)
			if !isNamedLikeKubelet(name) || !g.Files.IsAbs(token) || g.Files.Same(token, self) || !g.Files.IsExecutable(token) {
				continue
			}
			// On Windows any file counts as executable, and on Linux a helper script may be named kubelet-something.
			if _, isScript := readScript(g, token); name == "kubelet" || !isScript && (!g.Files.IsWindows() || strings.HasSuffix(strings.ToLower(token), ".exe")) {
				found = append(found, g.Files.Path(token))
			}
		}
	}
	return found
}

// Disturb reports whether a command may hide, move or empty a folder.
func (scripts Scripts) Disturb(g *guest.Guest, folder string) bool {
	for _, line := range scripts.lines {
		for _, words := range commands(line) {
			// The program need not come first, as after "then" or "sh -c".
			for i, word := range words {
				if disturbs(g, g.Files.Program(word), words[i+1:], folder) {
					return true
				}
			}
		}
	}
	return false
}

func disturbs(g *guest.Guest, program string, args []string, folder string) bool {
	if !slices.Contains([]string{"mount", "umount", "rm", "mv", "rsync", "cd", "find"}, program) {
		return false
	}
	paths := slices.DeleteFunc(slices.Clone(args), func(arg string) bool { return !g.Files.IsAbs(arg) && !strings.Contains(arg, "$") })
	options := strings.Join(args, " ")
	switch {
	case len(paths) == 0:
		return false
	case program == "mount":
		source, target := paths[0], paths[len(paths)-1]
		inPlace := g.Files.Equal(source, target) && slices.ContainsFunc([]string{"bind", "remount", "--make-"}, func(option string) bool { return strings.Contains(options, option) })
		return g.Files.IsWithin(folder, target) && !inPlace
	case program == "find" && strings.Contains(options, "-name") && !strings.ContainsAny(options, "*?"):
		return false
	}
	return slices.ContainsFunc(paths, func(name string) bool { return g.Files.Equal(name, folder) })
}

// commands cuts a line of shell roughly into commands, and those into words.
func commands(line string) (all [][]string) {
	for _, command := range strings.FieldsFunc(line, func(r rune) bool { return strings.ContainsRune(";&|", r) }) {
		all = append(all, strings.Fields(strings.NewReplacer(`"`, "", "'", "").Replace(command)))
	}
	return all
}

// Mention returns the first place, outside comments, that holds the needle.
func (scripts Scripts) Mention(needle string) (flags.Origin, bool) {
	for origin, line := range scripts.lines {
		if strings.Contains(strings.ToLower(line), strings.ToLower(needle)) {
			return origin, true
		}
	}
	return flags.Origin{}, false
}

func (scripts Scripts) lines(yield func(flags.Origin, string) bool) {
	for _, script := range scripts {
		for i, line := range strings.Split(script.Text, "\n") {
			origin := script.Origin
			if origin.Line == 0 && strings.Contains(script.Text, "\n") {
				origin.Line = i + 1
			}
			if !strings.HasPrefix(strings.TrimSpace(line), "#") && !yield(origin, line) {
				return
			}
		}
	}
}

// Flags picks out what looks like kubelet's flags, so that we can say which are dropped.
func (scripts Scripts) Flags() []flags.Word {
	var words []flags.Word
	for origin, line := range scripts.lines {
		for field := range strings.FieldsSeq(line) {
			_, flag, ok := strings.Cut(field, "--")
			flag = strings.TrimRight(strings.NewReplacer(`"`, "", "'", "", "`", "").Replace(flag), `,;\`)
			if strings.Count(flag, ")") > strings.Count(flag, "(") {
				flag = strings.TrimSuffix(flag, ")")
			}
			if name, _, _ := strings.Cut(flag, "="); ok && flags.IsKnown(name) {
				words = append(words, flags.Word{Text: "--" + flag, Origin: origin, Computed: strings.Contains(flag, "$")})
			}
		}
	}
	return words
}
