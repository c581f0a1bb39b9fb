package unit

import (
	"fmt"
	"strings"

	"github.com/kubeletsvc/packer-plugin-kubelet/internal/base/lazy"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/kubelet/flags"
)

// Args expands the command's variables, and returns what follows argv[0].
func (c Command) Args(environment Environment) []flags.Word {
	var argv []flags.Word
	for _, word := range c.Words {
		name, isWholeWord := wholeWordVariable(word.Text)
		switch {
		case !c.Expands():
			argv = append(argv, word)
		case isWholeWord:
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

// wholeWordVariable recognises a word of the form $NAME, which is the only form that becomes several arguments.
func wholeWordVariable(word string) (name string, ok bool) {
	name, ok = strings.CutPrefix(word, "$")
	return name, ok && !strings.HasPrefix(name, "{") && !strings.HasPrefix(name, "$")
}

// Variables lists the names of the variables that systemd expands in the command.
func (c Command) Variables() []string {
	if !c.Expands() {
		return nil
	}
	var names []string
	for _, word := range c.Words {
		if name, ok := wholeWordVariable(word.Text); ok {
			names = append(names, name)
			continue
		}
		replaceBraces(word.Text, func(name string) string {
			names = append(names, name)
			return ""
		})
	}
	return names
}

// expandBraces expands the variables inside one word. A word that is only ${NAME} takes the origin of the value.
func expandBraces(word flags.Word, environment Environment) flags.Word {
	expanded := word
	text := replaceBraces(word.Text, func(name string) string {
		value, isSet := environment.Values[name]
		if isSet && word.Text == "${"+name+"}" {
			expanded = value
		} else {
			expanded.Computed = true
		}
		return value.Text
	})
	expanded.Text = text
	return expanded
}

// dollarForm matches $$ and ${NAME}. It also matches a brace that is left open or meets a colon, which stays as it is
// written, because commands have no ${NAME:-default}.
var dollarForm = lazy.Regexp(`\$\$|\$\{[^:}]*[:}]?`)

// replaceBraces replaces each ${NAME} with its value, and each $$ with one dollar sign.
func replaceBraces(text string, valueOf func(name string) string) string {
	return dollarForm().ReplaceAllStringFunc(text, func(form string) string {
		if form == "$$" {
			return "$"
		}
		if name, isClosed := strings.CutSuffix(form[len("${"):], "}"); isClosed {
			return valueOf(name)
		}
		return form
	})
}

// maxExpansion is far above what Linux lets one command have.
const maxExpansion = 8 << 20

// checkExpansion refuses small files whose variables multiply into a command that would exhaust our memory.
func (s *Service) checkExpansion(e Environment) error {
	size := 0
	for _, command := range s.AllCommands() {
		for _, name := range command.Variables() {
			size += len(e.Values[name].Text)
		}
		if size > maxExpansion {
			return fmt.Errorf("%s: the command's variables expand to over the limit of %d MiB",
				command.Origin, maxExpansion>>20)
		}
	}
	return nil
}
