package unit

import (
	"strings"

	"github.com/kubeletsvc/packer-plugin-kubelet/internal/flags"
)

// directive is one setting of a unit file. A comment has only a Value, and a
// line that ends the reading of its file has a fault.
type directive struct {
	flags.Origin
	section, key, value string
	isComment           bool
	fault               string
}

// parseUnitFile reads a unit or drop-in as systemd.syntax(7) describes.
func parseUnitFile(name, content string) []directive {
	var (
		directives []directive
		section    string
		continued  strings.Builder
		origin     = flags.Origin{File: name}
		sawMark    bool
	)
	finish := func() {
		line := strings.Trim(continued.String(), whitespace)
		continued.Reset()
		key, value, isSetting := strings.Cut(line, "=")
		switch {
		case !isClean(line):
			directives = append(directives, directive{Origin: origin, fault: "the line is not valid UTF-8"})
		case strings.HasPrefix(line, "[") && (!strings.HasSuffix(line, "]") || !isSafe(line)):
			directives = append(directives, directive{Origin: origin, fault: "the section header is malformed"})
		case strings.HasPrefix(line, "["):
			section = line[1 : len(line)-1]
		case isSetting:
			directives = append(directives, directive{Origin: origin, section: section, key: strings.Trim(key, whitespace), value: strings.Trim(value, whitespace)})
		}
	}
	for number := 1; content != ""; number++ {
		var line string
		line, content = cutLine(content)
		if trimmed := strings.TrimLeft(line, whitespace); strings.HasPrefix(trimmed, "#") || strings.HasPrefix(trimmed, ";") {
			directives = append(directives, directive{Origin: flags.Origin{File: name, Line: number}, value: trimmed, isComment: true})
			continue
		}
		if !sawMark {
			line, sawMark = strings.CutPrefix(line, "\ufeff")
		}
		if continued.Len() == 0 {
			origin.Line = number
		}
		if backslashes := len(line) - len(strings.TrimRight(line, `\`)); backslashes%2 == 1 {
			continued.WriteString(line[:len(line)-1] + " ")
			continue
		}
		continued.WriteString(line)
		finish()
	}
	finish()
	return directives
}

// cutLine ends a line at LF, CR or NUL, or at a run of them with none repeated.
func cutLine(s string) (line, rest string) {
	const ends = "\n\r\x00"
	start := strings.IndexAny(s, ends)
	if start < 0 {
		return s, ""
	}
	end := start + 1
	for end < len(s) && s[end-1] != 0 && strings.IndexByte(ends, s[end]) >= 0 && strings.IndexByte(s[start:end], s[end]) < 0 {
		end++
	}
	return s[:start], s[end:]
}

// isSafe is what systemd asks of a section's or a program's name.
func isSafe(s string) bool {
	return !strings.ContainsFunc(s, func(r rune) bool { return r < ' ' || r == 0x7F || r == '"' || r == '\'' || r == '\\' })
}
