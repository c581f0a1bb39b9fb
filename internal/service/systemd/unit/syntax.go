package unit

import (
	"cmp"
	"errors"
	"strings"

	"github.com/kubeletsvc/packer-plugin-kubelet/internal/base/pos"
)

// directive is one line of a unit file, joined with the lines that continue it. A comment, and a line with no "=",
// have a value and no key.
type directive struct {
	pos.Origin
	section, key, value string
	isComment           bool
	// fault is set if systemd stops reading the file at this line.
	fault error
}

// Section returns the last value of each key in one section of a unit file.
func Section(content, name string) map[string]string {
	settings := map[string]string{}
	for _, d := range parseUnitFile("", content) {
		if d.section == name && d.key != "" {
			settings[d.key] = d.value
		}
	}
	return settings
}

// parseUnitFile reads a unit or drop-in as systemd.syntax(7) describes.
func parseUnitFile(name, content string) []directive {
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
			parser.add(directive{Origin: pos.Origin{File: name, Line: number}, value: trimmed, isComment: true})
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
	directives []directive
}

func (p *unitParser) add(d directive) { p.directives = append(p.directives, d) }

func (p *unitParser) parseLine(line string, at pos.Origin) {
	line = strings.Trim(line, whitespace)
	isHeader := strings.HasPrefix(line, "[")
	key, value, isSetting := strings.Cut(line, "=")
	switch {
	case line == "":
	case !isClean(line):
		p.add(directive{Origin: at, fault: errors.New("the line is not valid UTF-8")})
	case isHeader && (!strings.HasSuffix(line, "]") || !isSafe(line)):
		p.add(directive{Origin: at, fault: errors.New("the section header is malformed")})
	case isHeader:
		p.section = line[1 : len(line)-1]
	case isSetting:
		key = strings.Trim(key, whitespace)
		value = strings.Trim(value, whitespace)
		p.add(directive{Origin: at, section: p.section, key: cmp.Or(oldNames[key], key), value: value})
	case line[0] == '#' || line[0] == ';':
		// A comment after a byte-order mark gets this far, and does no harm.
		p.add(directive{Origin: at, value: line, isComment: true})
	default:
		p.add(directive{Origin: at, section: p.section, value: line})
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
	for end < len(s) && s[end-1] != 0 && isOneOf(s[end], lineEnds) && !isOneOf(s[end], s[start:end]) {
		end++
	}
	return s[:start], s[end:]
}

func isOneOf(c byte, set string) bool { return strings.IndexByte(set, c) >= 0 }

// isSafe reports whether systemd accepts a name for a section or a program. It refuses control characters, quotes
// and backslashes.
func isSafe(name string) bool {
	return !strings.ContainsAny(name, `"'\`) && !strings.ContainsFunc(name, isControl)
}

func isControl(r rune) bool { return r < ' ' || r == 0x7F }
