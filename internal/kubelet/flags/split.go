package flags

import (
	"errors"
	"fmt"
	"strings"
	"unicode"
)

// These limits are far above any real command line.
const (
	MaxArgs      = 10_000
	MaxArgLength = 32 << 10
)

const space = " \t\r\n"

// Split cuts a string into arguments at white space. Quotes group text and are removed, except for an apostrophe
// inside a word. A backslash is an ordinary character.
func Split(source string) ([]string, error) {
	args := []string{}
	for {
		source = strings.TrimLeft(source, space)
		if source == "" {
			return args, CheckLimits(args)
		}
		arg, rest, err := cutArgument(source, len(args)+1)
		if err != nil {
			return nil, err
		}
		args = append(args, arg)
		source = rest
	}
}

// cutArgument takes the first argument off the source. Its errors call the argument by the given number.
func cutArgument(source string, number int) (arg, rest string, err error) {
	var word strings.Builder
	apostropheQuotes := true
	for source != "" && !strings.Contains(space, source[:1]) {
		char := source[0]
		source = source[1:]
		if char == '"' || char == '\'' && apostropheQuotes {
			inside, after, closed := strings.Cut(source, string(char))
			if !closed {
				return "", "", fmt.Errorf("the %c in argument %d is never closed; close it or remove it", char, number)
			}
			word.WriteString(inside)
			source = after
		} else {
			word.WriteByte(char)
		}
		apostropheQuotes = char == '=' || char == '"'
	}
	if joinsTwoFlags(word.String()) {
		return "", "", fmt.Errorf(
			"argument %d has a no-break or other special space that joins two flags; type a plain space there", number)
	}
	return word.String(), source, nil
}

// joinsTwoFlags reports whether a flag follows a special space, as happens in text that is copied from a web page.
func joinsTwoFlags(arg string) bool {
	at := strings.IndexFunc(arg, func(r rune) bool { return r > unicode.MaxASCII && unicode.IsSpace(r) })
	return at >= 0 && strings.Contains(arg[at:], "--")
}

// CheckLimits refuses a command line that is beyond all real use.
func CheckLimits(args []string) error {
	if len(args) > MaxArgs {
		return fmt.Errorf("there are over %d arguments, which is the limit", MaxArgs)
	}
	for i, arg := range args {
		if len(arg) > MaxArgLength {
			return fmt.Errorf("argument %d is over the limit of %d bytes", i+1, MaxArgLength)
		}
		if strings.Contains(arg, "\x00") {
			return errors.New("an argument holds a NUL byte; remove it")
		}
	}
	return nil
}

// IsPlain reports whether an argument has no space, quote or backslash. A wired service delivers every such argument
// unchanged.
func IsPlain(arg string) bool {
	return arg != "" && !strings.ContainsAny(arg, space+`"'\`)
}
