// Package flags reads kubeadm-flags.env and understands kubelet's command line.
package flags

import (
	"errors"
	"fmt"
	"strings"
	"unicode"

	"github.com/kubeletsvc/packer-plugin-kubelet/internal/text"
)

// Variable is the one variable that kubeadm writes to the flags file.
const Variable = "KUBELET_KUBEADM_ARGS"

// Limits, far above real use.
const (
	MaxFileSize  = 1 << 20
	MaxArgs      = 10_000
	MaxArgLength = 32 << 10
)

// File is what a flags file means to say.
type File struct {
	Args []string
	Line int // of the assignment that counts
}

// Format returns a flags file as kubeadm writes one.
func Format(items ...string) []byte {
	return []byte(Variable + `="` + escapeValue.Replace(strings.Join(items, " ")) + "\"\n")
}

var (
	escapeValue   = strings.NewReplacer(`\`, `\\`, `"`, `\"`)
	unescapeValue = strings.NewReplacer(`\\`, `\`, `\"`, `"`, `\$`, `$`, "\\`", "`", "\\\n", "")
)

// ParseFile reads a flags file whole, or refuses it. Nothing in it is expanded
// or run, and a backslash that escapes nothing stays, as Windows paths need.
func ParseFile(data []byte) (File, error) {
	if len(data) > MaxFileSize {
		return File{}, fmt.Errorf("it is over the limit of %d bytes", MaxFileSize)
	}
	rest, err := text.Decode(data)
	if err != nil {
		return File{}, err
	}
	var (
		file      File
		value     string
		misspelt  string
		firstLine = 1
	)
	for rest != "" {
		name, assigned, length, closed := readStatement(rest)
		switch {
		case !closed:
			return File{}, fmt.Errorf("line %d: the value is never closed, so the file may be half written; end it with its quote", firstLine)
		case name == Variable:
			value, file.Line = assigned, firstLine
		case strings.EqualFold(name, Variable):
			misspelt = name
		}
		firstLine += strings.Count(rest[:length], "\n")
		rest = rest[length:]
	}
	switch {
	case file.Line == 0 && misspelt != "":
		return File{}, fmt.Errorf("it sets %s; write the name as %s", misspelt, Variable)
	case file.Line == 0:
		return File{}, fmt.Errorf(`it does not set %s; for no flags, write %[1]s=""`, Variable)
	}
	if file.Args, err = Split(value); err != nil {
		return File{}, fmt.Errorf("line %d: %w", file.Line, err)
	}
	return file, nil
}

// readStatement reads one assignment, or one line of anything else.
func readStatement(s string) (name, value string, length int, closed bool) {
	line := s[:endOfLine(s, 0)]
	name, _, isAssignment := strings.Cut(line, "=")
	start := len(name) + 1
	name = strings.TrimSpace(name)
	if !isAssignment || strings.HasPrefix(name, "#") || strings.HasPrefix(name, ";") {
		return "", "", len(line), true
	}
	if words := strings.Fields(name); len(words) == 2 && words[0] == "export" {
		name = words[1]
	}
	start = len(s) - len(strings.TrimLeft(s[start:], " \t"))
	if start == len(s) {
		return name, "", len(s), name != Variable // kubeadm was about to write its opening quote.
	}
	if s[start] != '"' && s[start] != '\'' {
		end := len(line)
		for strings.HasSuffix(s[:end], "\\\n") {
			end = endOfLine(s, end)
			if end == len(s) {
				break
			}
		}
		value, _, _ = strings.Cut(strings.ReplaceAll(s[start:end], "\\\n", ""), " #")
		return name, value, end, true
	}
	end := closingQuote(s, start)
	if end < 0 {
		return name, "", 0, false
	}
	if value = s[start+1 : end]; s[start] == '"' {
		value = unescapeValue.Replace(value)
	}
	return name, value, endOfLine(s, end), true
}

func endOfLine(s string, from int) int {
	if i := strings.IndexByte(s[from:], '\n'); i >= 0 {
		return from + i + 1
	}
	return len(s)
}

// closingQuote skips pairs of inner quotes, because people write --resolv-conf=""
// inside the outer ones. The closing quote is the last thing on its line.
func closingQuote(s string, opening int) int {
	inPair := false
	for i := opening + 1; i < len(s); i++ {
		switch {
		case s[i] == '\\' && s[opening] == '"':
			i++
		case s[i] == s[opening]:
			after := strings.TrimLeft(s[i+1:], " \t")
			endsLine := after == "" || after[0] == '\n' || after[0] == '#' && len(after) < len(s[i+1:])
			if endsLine && !inPair {
				return i
			}
			inPair = !inPair
		}
	}
	return -1
}

// Split cuts a string into arguments at white space. Quotes group and are
// removed, except an apostrophe inside a word. Backslashes are ordinary.
func Split(s string) ([]string, error) {
	args := []string{}
	for s = strings.TrimLeft(s, space); s != ""; s = strings.TrimLeft(s, space) {
		var word strings.Builder
		for previous := byte('='); s != "" && !strings.Contains(space, s[:1]); {
			c := s[0]
			if c == '"' || c == '\'' && (previous == '=' || previous == '"') {
				inside, after, closed := strings.Cut(s[1:], s[:1])
				if !closed {
					return nil, fmt.Errorf("the %c in argument %d is never closed; close it or remove it", c, len(args)+1)
				}
				word.WriteString(inside)
				s = after
			} else {
				word.WriteByte(c)
				s = s[1:]
			}
			previous = c
		}
		args = append(args, word.String())
		if at := strings.IndexFunc(word.String(), isOddSpace); at >= 0 && strings.Contains(word.String()[at:], "--") {
			return nil, fmt.Errorf("argument %d has a no-break or other special space that joins two flags; type a plain space there", len(args))
		}
	}
	return args, CheckLimits(args)
}

const space = " \t\r\n"

func isOddSpace(r rune) bool { return r > unicode.MaxASCII && unicode.IsSpace(r) }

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

// IsPlain reports whether an argument has no space, quote or backslash. A wired
// service delivers every such argument unchanged.
func IsPlain(arg string) bool {
	return arg != "" && !strings.ContainsAny(arg, space+`"'\`)
}
