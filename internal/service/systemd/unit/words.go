package unit

import (
	"errors"
	"strconv"
	"strings"
)

const whitespace = " \t\n\r"

// grammar is one of systemd's ways of cutting text into words. All of them group by quotes and remove them.
type grammar int

const (
	// settingWords has C escapes, and refuses an unknown one.
	settingWords grammar = iota
	// commandWords has C escapes, and keeps an unknown one as written.
	commandWords
	// variableWords is for $NAME: a backslash only protects the next character, and a quote need not be closed.
	variableWords
)

var (
	errQuoting = errors.New("a quote is never closed")
	errEscape  = errors.New("a backslash begins no known escape")
)

// next returns the first word of s, and the text from the second word on. s must not begin with white space.
func (g grammar) next(s string) (word, rest string, err error) {
	// Most words have no quotes or escapes, and need no copy.
	if end := strings.IndexAny(s, whitespace+`\"'`); end >= 0 && isOneOf(s[end], whitespace) {
		return s[:end], strings.TrimLeft(s[end:], whitespace), nil
	}
	var out strings.Builder
	var quote byte // This is the quote that is open, or 0.
	for i := 0; i < len(s); i++ {
		c := s[i]
		switch {
		case c == '\\':
			decoded, length, err := g.escape(s[i:])
			if err != nil {
				return "", "", err
			}
			out.WriteString(decoded)
			i += length
		case quote != 0 && c == quote:
			quote = 0
		case quote == 0 && (c == '"' || c == '\''):
			quote = c
		case quote == 0 && isOneOf(c, whitespace):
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
	s = strings.TrimLeft(s, whitespace)
	for s != "" {
		word, rest, err := g.next(s)
		if err != nil {
			return words, err
		}
		words = append(words, word)
		s = rest
	}
	return words, nil
}

// escape decodes the escape that s begins with, and says how many bytes after the backslash belong to it.
func (g grammar) escape(s string) (decoded string, length int, err error) {
	first := s[1:min(2, len(s))]
	switch {
	case g == variableWords || first == `"` || first == "'":
		return first, len(first), nil
	case first == "s":
		return " ", 1, nil
	}
	// The other escapes are Go's, except that systemd refuses the number 0.
	value, isRune, rest, err := strconv.UnquoteChar(s, 0)
	switch isValid := err == nil && value != 0; {
	case isValid && isRune:
		return string(value), len(s) - len(rest) - 1, nil
	case isValid:
		return string([]byte{byte(value)}), len(s) - len(rest) - 1, nil
	case g == commandWords:
		return `\` + first, len(first), nil
	}
	return "", 0, errEscape
}

// SplitVariable cuts a value into arguments as an unbraced $NAME does.
func SplitVariable(value string) []string {
	words, _ := variableWords.split(value)
	return words
}

func isOneOf(c byte, set string) bool { return strings.IndexByte(set, c) >= 0 }
