package unit

import (
	"errors"
	"path"
	"strings"

	"github.com/kubeletsvc/packer-plugin-kubelet/internal/flags"
)

// Command is one command of an Exec setting, before variables are expanded.
type Command struct {
	flags.Origin
	Key     string
	Program string
	// Words begin with argv[0].
	Words []flags.Word
	// Prefixes are the characters before the program.
	Prefixes string
}

// Expands reports whether variables in the command are replaced.
func (c Command) Expands() bool { return !strings.Contains(c.Prefixes, ":") }

// appendCommands parses an Exec setting. Its error ends the reading of the file.
func (s *Service) appendCommands(commands []Command, d directive) ([]Command, error) {
	for rest := d.value; rest != ""; {
		first, after, err := commandWords.next(rest)
		if rest = after; err != nil {
			break
		}
		if first == ";" {
			continue
		}
		command := Command{Origin: d.Origin, Key: d.key}
		command.Prefixes, first = cutPrefixes(first)
		if rest, err = s.readCommand(&command, first, rest); err != nil {
			if strings.Contains(command.Prefixes, "-") {
				break
			}
			return commands, err
		}
		commands = append(commands, command)
	}
	return commands, nil
}

// cutPrefixes takes each of - @ : | once, and one of + ! !!.
func cutPrefixes(word string) (prefixes, program string) {
	for i := range len(word) {
		seen, c := word[:i], word[i:i+1]
		allowed := strings.ContainsAny(c, "-@:|") && !strings.Contains(seen, c) ||
			c == "+" && !strings.ContainsAny(seen, "+!") ||
			c == "!" && !strings.Contains(seen, "+") && strings.Count(seen, "!") < 2
		if !allowed {
			return seen, word[i:]
		}
	}
	return word, ""
}

func (s *Service) readCommand(command *Command, first, rest string) (string, error) {
	program, err := s.expandSpecifiers(first, command.Origin)
	if command.Program = program.Text; err != nil {
		return "", err
	}
	if name := program.Text; name == "" || name == "." || name == ".." || !isSafe(name) || strings.HasSuffix(name, "/") ||
		!path.IsAbs(name) && strings.Contains(name, "/") {
		return "", errors.New("the program is neither an absolute path nor a plain name")
	}
	if !strings.Contains(command.Prefixes, "@") {
		command.Words = append(command.Words, program)
	}
	for rest != "" {
		text, after, err := commandWords.next(rest)
		if err != nil {
			return "", err
		}
		written := strings.TrimRight(rest[:len(rest)-len(after)], whitespace)
		if rest = after; written == ";" {
			break
		} else if written == `\;` {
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

// Args expands the command's variables, and returns what follows argv[0].
func (c Command) Args(environment Environment) []flags.Word {
	var argv []flags.Word
	for _, word := range c.Words {
		name, isVariable := strings.CutPrefix(word.Text, "$")
		switch {
		case !c.Expands():
			argv = append(argv, word)
		case isVariable && !strings.HasPrefix(name, "{") && !strings.HasPrefix(name, "$"):
			value := environment.Values[name]
			for _, text := range SplitVariable(value.Text) {
				argv = append(argv, flags.Word{Text: text, Origin: value.Origin, Computed: value.Computed})
			}
		default:
			argv = append(argv, expandBraces(word, environment))
		}
	}
	return argv[min(1, len(argv)):]
}

// expandBraces replaces ${NAME} and $$ inside one word.
func expandBraces(word flags.Word, environment Environment) flags.Word {
	var out strings.Builder
	for rest := word.Text; ; {
		before, after, _ := strings.Cut(rest, "$")
		if after == "" {
			word.Text = out.String() + rest
			return word
		}
		out.WriteString(before)
		end := 0
		if after[0] == '{' {
			if end = strings.IndexAny(after, ":}"); end < 0 {
				end = len(after) - 1
			}
		}
		switch rest = after[end+1:]; {
		case after[0] == '$':
			out.WriteString("$")
		case after[0] == '{' && after[end] == '}':
			value, isSet := environment.Values[after[1:end]]
			out.WriteString(value.Text)
			if word.Computed = true; isSet && word.Text == "$"+after[:end+1] {
				word.Origin, word.Computed = value.Origin, value.Computed
			}
		default:
			out.WriteString("$" + after[:end+1])
		}
	}
}
