package unit

import (
	"errors"
	"strings"

	"github.com/kubeletsvc/packer-plugin-kubelet/internal/base/lazy"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/target/unitfile"
)

// Assignment is one variable in an environment file.
type Assignment struct {
	Name, Value string
	Line        int
	// Start and End are its offsets in the file, without the line end.
	Start, End int
}

// commentsEndAtNewline is the release from which a comment that ends in a backslash no longer takes in the next line.
const commentsEndAtNewline = 254

const newlines = "\n\r"

// ParseEnvironmentFile reads a file as EnvironmentFile= does in a release of systemd. Names that systemd would drop,
// such as "export X", are kept.
func ParseEnvironmentFile(content string, release int) ([]Assignment, error) {
	if strings.Contains(content, "\x00") {
		return nil, errors.New("it holds NUL bytes")
	}
	var assignments []Assignment
	scanner := envScanner{text: content}
	line := 1
	countedTo := 0
	for !scanner.done() {
		if scanner.sees(whitespace) {
			scanner.take()
			continue
		}
		if scanner.sees("#;") {
			scanner.skipComment(release)
			continue
		}
		assignment, found := scanner.readAssignment()
		if !found {
			continue
		}
		if !unitfile.IsClean(assignment.Name) || !unitfile.IsClean(assignment.Value) {
			return nil, errors.New("it is not valid UTF-8")
		}
		line += strings.Count(content[countedTo:assignment.Start], "\n")
		countedTo = assignment.Start
		assignment.Line = line
		assignments = append(assignments, assignment)
	}
	return assignments, nil
}

// envScanner walks through an environment file byte by byte.
type envScanner struct {
	text string
	at   int
}

func (s *envScanner) done() bool { return s.at >= len(s.text) }

// sees reports whether the next byte is one of the set.
func (s *envScanner) sees(set string) bool { return !s.done() && isOneOf(s.text[s.at], set) }

func (s *envScanner) atLineEnd() bool { return s.done() || s.sees(newlines) }

// take consumes the next byte. It returns "" at the end of the file.
func (s *envScanner) take() string {
	if s.done() {
		return ""
	}
	s.at++
	return s.text[s.at-1 : s.at]
}

// takeUntil consumes the bytes before the next one of the set, or all that are left.
func (s *envScanner) takeUntil(set string) string {
	start := s.at
	for !s.done() && !s.sees(set) {
		s.at++
	}
	return s.text[start:s.at]
}

func (s *envScanner) skipComment(release int) {
	for !s.atLineEnd() {
		if s.take() == `\` && release < commentsEndAtNewline {
			s.take()
		}
	}
}

// readAssignment consumes one line. It returns false if the line has no "=" after its first byte.
func (s *envScanner) readAssignment() (Assignment, bool) {
	start := s.at
	name := strings.TrimRight(s.take()+s.takeUntil("="+newlines), whitespace)
	if !s.sees("=") {
		return Assignment{}, false
	}
	s.take()
	value := s.readValue()
	return Assignment{Name: name, Value: value, Start: start, End: s.at}, true
}

// readValue reads any number of quoted parts, and then a bare part in which quotes are ordinary characters.
func (s *envScanner) readValue() string {
	var value strings.Builder
	for s.sees(" \t\"'") {
		switch s.take() {
		case `"`:
			s.readDoubleQuoted(&value)
		case `'`:
			value.WriteString(s.takeUntil(`'`))
			s.take()
		}
	}
	// Blanks at the end of the bare part are dropped, unless a backslash comes after them.
	kept := value.Len()
	for !s.atLineEnd() {
		c := s.take()
		isBlank := c == " " || c == "\t"
		if c == `\` {
			c = strings.Trim(s.take(), newlines) // An escaped line end joins two lines.
		}
		value.WriteString(c)
		if !isBlank {
			kept = value.Len()
		}
	}
	return value.String()[:kept]
}

// readDoubleQuoted reads up to the closing quote or the end of the file, with the shell's backslash escapes.
func (s *envScanner) readDoubleQuoted(value *strings.Builder) {
	for !s.done() && !s.sees(`"`) {
		c := s.take()
		switch {
		case c != `\`:
			value.WriteString(c)
		case s.done() || s.sees("\n"):
			s.take()
		case s.sees("\"\\`$"):
			value.WriteString(s.take())
		default:
			value.WriteString(c + s.take())
		}
	}
	s.take()
}

var variableName = lazy.Regexp(`^[A-Za-z_][A-Za-z0-9_]*$`)

// IsVariableName reports whether systemd accepts a name for a variable.
func IsVariableName(name string) bool { return variableName().MatchString(name) }
