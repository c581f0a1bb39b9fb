package openrc

import (
	"strings"

	"github.com/kubeletsvc/packer-plugin-kubelet/internal/flags"
)

// declarations is what can be known of init scripts without a shell: those that
// only assign variables and declare dependencies.
type declarations struct {
	values map[string]flags.Word
	// depends holds the words after need, want and the like.
	depends map[string][]flags.Word
	// opaque is the first line that does more, if one does.
	opaque flags.Origin
}

func (d *declarations) read(name, source string) {
	inDepend := false
	for number := 1; source != ""; {
		origin := flags.Origin{File: name, Line: number}
		line, rest, _ := strings.Cut(source, "\n")
		words := strings.Fields(line)
		variable, _, isAssignment := strings.Cut(strings.TrimSpace(line), "=")
		switch {
		case len(words) == 0 || words[0][0] == '#':
		case strings.TrimSuffix(strings.Join(words, ""), "{") == "depend()":
			inDepend = true
		case inDepend && (!strings.ContainsAny(line, ";{}()`") || len(words) == 1):
			inDepend = words[0] != "}"
			d.depends[words[0]] = append(d.depends[words[0]], flags.Words(origin, words[1:]...)...)
		case isAssignment && isName(variable) && !inDepend:
			value, after, ok := d.word(source[strings.Index(source, "=")+1:])
			d.values[variable] = flags.Word{Text: value, Origin: origin}
			trailing, next, _ := strings.Cut(after, "\n")
			if trailing = strings.TrimSpace(trailing); ok && (trailing == "" || trailing[0] == '#') {
				rest = next
				break
			}
			fallthrough
		default:
			if d.opaque.File == "" {
				d.opaque = origin
			}
		}
		number += strings.Count(source[:len(source)-len(rest)], "\n")
		source = rest
	}
}

// split cuts text into words as eval would, if it needs nothing but quotes and known variables.
func (d *declarations) split(text string) (words []string, ok bool) {
	for text = strings.TrimSpace(text); text != ""; text = strings.TrimSpace(text) {
		var word string
		if word, text, ok = d.word(text); !ok {
			return nil, false
		}
		words = append(words, word)
	}
	return words, true
}

// word reads one shell word. It gives up at anything that runs, redirects or
// globs, and at a variable that is unknown or outside double quotes.
func (d *declarations) word(s string) (word, rest string, ok bool) {
	var out strings.Builder
	quoted := false
	for i := 0; i < len(s); i++ {
		switch c := s[i]; {
		case c == '"':
			quoted = !quoted
		case c == '\'' && !quoted:
			length := strings.IndexByte(s[i+1:], '\'')
			if length < 0 {
				return "", "", false
			}
			out.WriteString(s[i+1 : i+1+length])
			i += length + 1
		case c == '\\' && i+1 < len(s) && (!quoted || strings.IndexByte("\"\\$`\n", s[i+1]) >= 0):
			if i++; s[i] != '\n' {
				out.WriteByte(s[i])
			}
		case c == '$' && quoted:
			name, length := variableAt(s[i+1:])
			value, known := d.values[name]
			if !known || out.Len()+len(value.Text) > flags.MaxArgLength {
				return "", "", false
			}
			out.WriteString(value.Text)
			i += length
		case c == '`' || !quoted && strings.IndexByte("$<>|&;()*?[~", c) >= 0:
			return "", "", false
		case !quoted && (c == ' ' || c == '\t' || c == '\n'):
			return out.String(), s[i:], true
		default:
			out.WriteByte(c)
		}
	}
	return out.String(), "", !quoted
}

// variableAt reads NAME or {NAME}.
func variableAt(s string) (name string, length int) {
	if braced, ok := strings.CutPrefix(s, "{"); ok {
		name, _, _ = strings.Cut(braced, "}")
		return name, len(name) + 2
	}
	length = len(s) - len(strings.TrimLeft(s, nameCharacters))
	return s[:length], length
}

const nameCharacters = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789_"

func isName(s string) bool { return s != "" && strings.TrimLeft(s, nameCharacters) == "" }
