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

// simpleEscapes maps the character after a backslash to what the two stand for.
var simpleEscapes = map[string]string{
	"a": "\a", "b": "\b", "f": "\f", "n": "\n", "r": "\r", "t": "\t", "v": "\v", "s": " ", `\`: `\`, `"`: `"`, "'": "'",
}

// numericEscape is a form of escape that gives a byte or a character by its number.
type numericEscape struct {
	prefix       string
	digits, base int
	isRune       bool
}

var numericEscapes = []numericEscape{
	{prefix: "x", digits: 2, base: 16},
	{prefix: "u", digits: 4, base: 16, isRune: true},
	{prefix: "U", digits: 8, base: 16, isRune: true},
	{prefix: "", digits: 3, base: 8},
}

func (e numericEscape) length() int { return len(e.prefix) + e.digits }

// decode returns false if s does not begin with a valid escape of this form. systemd refuses the number 0.
func (e numericEscape) decode(s string) (string, bool) {
	if !strings.HasPrefix(s, e.prefix) || len(s) < e.length() {
		return "", false
	}
	number, err := strconv.ParseUint(s[len(e.prefix):e.length()], e.base, 31)
	if err != nil || number == 0 {
		return "", false
	}
	if e.isRune {
		return string(rune(number)), utf8.ValidRune(rune(number))
	}
	return string([]byte{byte(number)}), number <= 0xFF
}

// escape decodes the text after a backslash, and says how many bytes of it belong to the escape.
func (g grammar) escape(s string) (decoded string, length int, err error) {
	first := s[:min(1, len(s))]
	if g == variableWords {
		return first, len(first), nil
	}
	if decoded, ok := simpleEscapes[first]; ok {
		return decoded, 1, nil
	}
	for _, form := range numericEscapes {
		if decoded, ok := form.decode(s); ok {
			return decoded, form.length(), nil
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

func isOneOf(c byte, set string) bool { return strings.IndexByte(set, c) >= 0 }
