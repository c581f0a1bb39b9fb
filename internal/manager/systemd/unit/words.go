package unit

import (
	"errors"
	"strconv"
	"strings"
	"unicode/utf8"
)

const whitespace = " \t\n\r"

// grammar is one of systemd's ways of cutting text into words. All of them
// group by quotes and remove them.
type grammar int

const (
	// settingWords has C escapes, and refuses an unknown one.
	settingWords grammar = iota
	// commandWords has C escapes, and keeps an unknown one as written.
	commandWords
	// variableWords is for $NAME: a backslash only protects the next character,
	// and a quote need not be closed.
	variableWords
)

var (
	errQuoting = errors.New("a quote is never closed")
	errEscape  = errors.New("a backslash begins no known escape")
)

// next returns the first word of s, which must not begin with white space, and
// the rest, which then does not either.
func (g grammar) next(s string) (word, rest string, err error) {
	var out strings.Builder
	var quote byte
	for i := 0; i < len(s); i++ {
		switch c := s[i]; {
		case c == '\\':
			decoded, length, err := g.escape(s[i+1:])
			if err != nil {
				return "", "", err
			}
			out.WriteString(decoded)
			i += length
		case quote != 0 && c == quote:
			quote = 0
		case quote == 0 && (c == '"' || c == '\''):
			quote = c
		case quote == 0 && strings.IndexByte(whitespace, c) >= 0:
			return out.String(), strings.TrimLeft(s[i:], whitespace), nil
		default:
			out.WriteByte(c)
		}
	}
	if quote != 0 && g != variableWords {
		return "", "", errQuoting
	}
	return out.String(), "", nil
}

// split returns the words before the first error.
func (g grammar) split(s string) ([]string, error) {
	var words []string
	for s = strings.TrimLeft(s, whitespace); s != ""; {
		word, rest, err := g.next(s)
		if err != nil {
			return words, err
		}
		words, s = append(words, word), rest
	}
	return words, nil
}

// escape decodes what follows a backslash.
func (g grammar) escape(s string) (decoded string, length int, err error) {
	first := s[:min(1, len(s))]
	if g == variableWords {
		return first, len(first), nil
	}
	if at := strings.Index(`abfnrtvs\"'`, first); at >= 0 && first != "" {
		return "\a\b\f\n\r\t\v \\\"'"[at : at+1], 1, nil
	}
	for _, form := range []struct {
		prefix       string
		digits, base int
		isRune       bool
	}{{"x", 2, 16, false}, {"u", 4, 16, true}, {"U", 8, 16, true}, {"", 3, 8, false}} {
		length = len(form.prefix) + form.digits
		if !strings.HasPrefix(s, form.prefix) || len(s) < length {
			continue
		}
		switch n, err := strconv.ParseUint(s[len(form.prefix):length], form.base, 31); {
		case err != nil || n == 0:
		case form.isRune && utf8.ValidRune(rune(n)):
			return string(rune(n)), length, nil
		case !form.isRune && n <= 0xFF:
			return string([]byte{byte(n)}), length, nil
		}
	}
	if g == commandWords {
		return `\` + first, len(first), nil
	}
	return "", 0, errEscape
}

// SplitVariable cuts a value into arguments as an unbraced $NAME does.
func SplitVariable(value string) []string {
	words, _ := variableWords.split(value)
	return words
}
