package unit

import (
	"errors"
	"path"
	"slices"
	"strings"

	"github.com/kubeletsvc/packer-plugin-kubelet/internal/base/pos"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/kubelet/flags"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/target/unitfile"
)

// Command is one command of an Exec setting, before variables are expanded.
type Command struct {
	pos.Origin
	// Key is the setting's name, such as ExecStartPre.
	Key     string
	Program string
	// Words begin with argv[0].
	Words []flags.Word
	// Prefixes are the special characters before the program.
	Prefixes string
}

// Expands reports whether variables in the command are replaced.
func (c Command) Expands() bool { return !strings.Contains(c.Prefixes, ":") }

// MayFail reports whether the start goes on if this command fails.
func (c Command) MayFail() bool { return strings.Contains(c.Prefixes, "-") }

// RunsInShell reports whether systemd hands the command to the user's shell.
func (c Command) RunsInShell() bool { return strings.Contains(c.Prefixes, "|") }

// IsPrivileged reports whether the command is exempt from User= and from most of the sandbox.
func (c Command) IsPrivileged() bool { return strings.Contains(c.Prefixes, "+") }

// Mentions reports whether any word of the command holds the text.
func (c Command) Mentions(text string) bool {
	return slices.ContainsFunc(c.Words, func(word flags.Word) bool { return strings.Contains(word.Text, text) })
}

// appendCommands parses an Exec setting, which may hold several commands with ";" between them. An empty one drops
// the earlier commands of its key. An error ends the reading of the file.
func (s *Service) appendCommands(commands []Command, d unitfile.Directive) ([]Command, error) {
	if d.Value == "" {
		return slices.DeleteFunc(commands, func(command Command) bool { return command.Key == d.Key }), nil
	}
	rest := d.Value
	for rest != "" {
		first, afterFirst, err := commandWords.next(rest)
		if err != nil {
			s.ignoreRest(d, err)
			break
		}
		rest = afterFirst
		if first == ";" {
			continue
		}
		prefixes, program := cutPrefixes(first)
		command := Command{Origin: d.Origin, Key: d.Key, Prefixes: prefixes}
		rest, err = s.readCommand(&command, program, rest)
		if err != nil && command.MayFail() {
			s.ignoreRest(d, err)
			break
		}
		if err != nil {
			return commands, err
		}
		commands = append(commands, command)
	}
	return commands, nil
}

// cutPrefixes splits a command's first word. Each of "-", "@", ":" and "|" may come once, and so may one of "+", "!"
// and "!!".
func cutPrefixes(word string) (prefixes, program string) {
	for i := range len(word) {
		seen := word[:i]
		allowed := false
		switch word[i] {
		case '-', '@', ':', '|':
			allowed = !isOneOf(word[i], seen)
		case '+':
			allowed = !strings.ContainsAny(seen, "+!")
		case '!':
			allowed = !strings.Contains(seen, "+") && strings.Count(seen, "!") < 2
		}
		if !allowed {
			return seen, word[i:]
		}
	}
	return word, ""
}

// readCommand fills in a command's program and words, and returns the text after the command.
func (s *Service) readCommand(command *Command, programText, rest string) (string, error) {
	program, err := s.expandSpecifiers(programText, command.Origin)
	if err != nil {
		return "", err
	}
	if !isProgramName(program.Text) {
		return "", errors.New("the program is neither an absolute path nor a plain name")
	}
	command.Program = program.Text
	// With the "@" prefix, the next word is argv[0].
	if !strings.Contains(command.Prefixes, "@") {
		command.Words = append(command.Words, program)
	}
	for rest != "" {
		text, after, err := commandWords.next(rest)
		if err != nil {
			return "", err
		}
		// Only a bare semicolon ends the command, so we need the word as it was written.
		written := strings.TrimRight(strings.TrimSuffix(rest, after), whitespace)
		rest = after
		if written == ";" {
			break
		}
		if written == `\;` {
			text = ";"
		}
		word, err := s.expandSpecifiers(text, command.Origin)
		if err != nil {
			return "", err
		}
		command.Words = append(command.Words, word)
	}
	if len(command.Words) == 0 {
		return "", errors.New("the @ prefix needs a name for argv[0]")
	}
	return rest, nil
}

func isProgramName(name string) bool {
	if name == "" || name == "." || name == ".." || !unitfile.IsSafe(name) || strings.HasSuffix(name, "/") {
		return false
	}
	return path.IsAbs(name) || !strings.Contains(name, "/")
}
