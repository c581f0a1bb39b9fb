package unit

import (
	"errors"
	"strings"
	"unicode/utf8"
)

// Assignment is one variable in an environment file.
type Assignment struct {
	Name, Value string
	Line        int
	// Start and End are its offsets in the file, without the line end.
	Start, End int
}

// commentsEndAtNewline is the release from which a comment that ends in a
// backslash no longer takes the next line with it.
const commentsEndAtNewline = 254

// ParseEnvironmentFile reads a file as EnvironmentFile= does in a release of
// systemd. Names that systemd would drop, such as "export X", are kept.
func ParseEnvironmentFile(content string, release int) ([]Assignment, error) {
	if strings.Contains(content, "\x00") {
		return nil, errors.New("it holds NUL bytes")
	}
	var assignments []Assignment
	line, counted := 1, 0
	for at := 0; at < len(content); at++ {
		if strings.IndexByte(whitespace, content[at]) >= 0 {
			continue
		}
		if content[at] == '#' || content[at] == ';' {
			for ; at < len(content) && !isNewline(content[at]); at++ {
				if content[at] == '\\' && release < commentsEndAtNewline {
					at++
				}
			}
			continue
		}
		start := at
		for at++; at < len(content) && content[at] != '=' && !isNewline(content[at]); {
			at++
		}
		if at == len(content) || content[at] != '=' {
			continue
		}
		line, counted = line+strings.Count(content[counted:start], "\n"), start
		assignment := Assignment{Name: strings.TrimRight(content[start:at], whitespace), Line: line, Start: start}
		assignment.Value, at = readValue(content, at+1)
		if assignment.End = at; !isClean(assignment.Name) || !isClean(assignment.Value) {
			return nil, errors.New("it is not valid UTF-8")
		}
		assignments = append(assignments, assignment)
	}
	return assignments, nil
}

func isNewline(c byte) bool { return c == '\n' || c == '\r' }

// isClean is systemd's UTF-8, which also excludes the noncharacters.
func isClean(s string) bool {
	return utf8.ValidString(s) && !strings.ContainsFunc(s, func(r rune) bool { return r&0xFFFE == 0xFFFE || r >= 0xFDD0 && r <= 0xFDEF })
}

// readValue reads any number of quoted parts, and then a bare one in which
// quotes are ordinary characters.
func readValue(s string, at int) (value string, end int) {
	var out []byte
	for ; at < len(s) && strings.IndexByte(" \t\"'", s[at]) >= 0; at++ {
		if s[at] == '"' || s[at] == '\'' {
			out, at = appendQuoted(out, s, at)
		}
	}
	significant := len(out)
	for ; at < len(s) && !isNewline(s[at]); at++ {
		escaped := s[at] == '\\'
		if escaped {
			at++
		}
		if at < len(s) && !isNewline(s[at]) {
			out = append(out, s[at])
		}
		if escaped || s[at] != ' ' && s[at] != '\t' {
			significant = len(out)
		}
	}
	return string(out[:significant]), min(at, len(s))
}

func appendQuoted(out []byte, s string, opening int) (_ []byte, closing int) {
	at := opening + 1
	for ; at < len(s) && s[at] != s[opening]; at++ {
		if s[at] != '\\' || s[opening] == '\'' {
			out = append(out, s[at])
		} else if at++; at < len(s) && s[at] != '\n' {
			if strings.IndexByte("\"\\`$", s[at]) < 0 {
				out = append(out, '\\')
			}
			out = append(out, s[at])
		}
	}
	return out, at
}

// IsVariableName reports whether systemd accepts a name.
func IsVariableName(name string) bool {
	return name != "" && (name[0] < '0' || name[0] > '9') && !strings.ContainsFunc(name, func(r rune) bool {
		return r != '_' && (r < '0' || r > '9') && (r < 'A' || r > 'Z') && (r < 'a' || r > 'z')
	})
}
