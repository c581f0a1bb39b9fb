// Package unitfile reads the syntax that systemd's units and configuration files share.
package unitfile

import (
	"cmp"
	"errors"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/kubeletsvc/packer-plugin-kubelet/internal/base/pos"
)

// AdminDir holds the administrator's units, which come before all others.
const AdminDir = "/etc/systemd/system"

const whitespace = " \t\n\r"

// Directive is one line of a unit file, joined with the lines that continue it. A comment, and a line with no "=",
// have a value and no key.
type Directive struct {
	pos.Origin
	Section, Key, Value string
	IsComment           bool
	// Fault is set if systemd stops reading the file at this line.
	Fault error
}

// Section returns the last value of each key in one section of a unit file.
func Section(content, name string) map[string]string {
	settings := map[string]string{}
	for _, d := range Parse("", content) {
		if d.Section == name && d.Key != "" {
			settings[d.Key] = d.Value
		}
	}
	return settings
}

// Parse reads a unit or drop-in as systemd.syntax(7) describes.
func Parse(name, content string) []Directive {
	var (
		parser       unitParser
		joined       strings.Builder
		start        = pos.Origin{File: name}
		sawOrderMark bool
	)
	for number := 1; content != ""; number++ {
		var line string
		line, content = cutLine(content)
		trimmed := strings.TrimLeft(line, whitespace)
		if strings.HasPrefix(trimmed, "#") || strings.HasPrefix(trimmed, ";") {
			parser.add(Directive{Origin: pos.Origin{File: name, Line: number}, Value: trimmed, IsComment: true})
			continue
		}
		// systemd drops the first byte-order mark that begins a line, whichever line that is.
		if !sawOrderMark {
			line, sawOrderMark = strings.CutPrefix(line, "\ufeff")
		}
		if joined.Len() == 0 {
			start.Line = number
		}
		if isContinued(line) {
			joined.WriteString(strings.TrimSuffix(line, `\`) + " ")
			continue
		}
		parser.parseLine(joined.String()+line, start)
		joined.Reset()
	}
	parser.parseLine(joined.String(), start)
	return parser.directives
}

// isContinued reports whether a line ends in a backslash that is not itself escaped.
func isContinued(line string) bool {
	backslashes := len(line) - len(strings.TrimRight(line, `\`))
	return backslashes%2 == 1
}

type unitParser struct {
	section    string
	directives []Directive
}

func (p *unitParser) add(d Directive) { p.directives = append(p.directives, d) }

func (p *unitParser) parseLine(line string, at pos.Origin) {
	line = strings.Trim(line, whitespace)
	isHeader := strings.HasPrefix(line, "[")
	key, value, isSetting := strings.Cut(line, "=")
	switch {
	case line == "":
	case !IsClean(line):
		p.add(Directive{Origin: at, Fault: errors.New("the line is not valid UTF-8")})
	case isHeader && (!strings.HasSuffix(line, "]") || !IsSafe(line)):
		p.add(Directive{Origin: at, Fault: errors.New("the section header is malformed")})
	case isHeader:
		p.section = line[1 : len(line)-1]
	case isSetting:
		key = strings.Trim(key, whitespace)
		value = strings.Trim(value, whitespace)
		p.add(Directive{Origin: at, Section: p.section, Key: cmp.Or(oldNames[key], key), Value: value})
	case line[0] == '#' || line[0] == ';':
		// A comment after a byte-order mark gets this far, and does no harm.
		p.add(Directive{Origin: at, Value: line, IsComment: true})
	default:
		p.add(Directive{Origin: at, Section: p.section, Value: line})
	}
}

// cutLine splits off the first line. A line ends at LF, CR or NUL. Several of these in a row count as one line end,
// as long as none is repeated and none follows a NUL.
func cutLine(s string) (line, rest string) {
	const lineEnds = "\n\r\x00"
	start := strings.IndexAny(s, lineEnds)
	if start < 0 {
		return s, ""
	}
	end := start + 1
	for end < len(s) && s[end-1] != 0 {
		if !strings.Contains(lineEnds, s[end:end+1]) || strings.Contains(s[start:end], s[end:end+1]) {
			break
		}
		end++
	}
	return s[:start], s[end:]
}

// IsSafe reports whether systemd accepts a name for a section or a program. It refuses control characters, quotes
// and backslashes.
func IsSafe(name string) bool {
	return !strings.ContainsAny(name, `"'\`) && !strings.ContainsFunc(name, IsControl)
}

// IsControl reports whether systemd takes a character for a control character.
func IsControl(r rune) bool { return r < ' ' || r == 0x7F }

// IsClean reports whether systemd takes text for valid UTF-8. Unlike Go, it refuses Unicode's noncharacters.
func IsClean(s string) bool {
	isNoncharacter := func(r rune) bool { return unicode.Is(unicode.Noncharacter_Code_Point, r) }
	return utf8.ValidString(s) && !strings.ContainsFunc(s, isNoncharacter)
}

// oldNames maps the former names of settings, which systemd still accepts, to today's.
var oldNames = map[string]string{
	"BindTo":                  "BindsTo",
	"RequiresOverridable":     "Requires",
	"RequisiteOverridable":    "Requisite",
	"ReadWriteDirectories":    "ReadWritePaths",
	"ReadOnlyDirectories":     "ReadOnlyPaths",
	"InaccessibleDirectories": "InaccessiblePaths",
}
