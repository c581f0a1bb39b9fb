package quote

import (
	"strings"
)

// WindowsCommand builds a command line. The program is always quoted, because
// Windows would otherwise try C:\Program.exe for C:\Program Files\....
func WindowsCommand(program string, args ...string) string {
	return strings.TrimSuffix(`"`+program+`" `+WindowsArgs(args...), " ")
}

// WindowsArgs joins arguments so that CommandLineToArgvW reads them back unchanged.
func WindowsArgs(args ...string) string {
	quoted := make([]string, len(args))
	for i, arg := range args {
		quoted[i] = windowsArg(arg)
	}
	return strings.Join(quoted, " ")
}

// windowsArg quotes one argument. Backslashes are doubled only where a quote follows them.
func windowsArg(arg string) string {
	if arg != "" && !strings.ContainsAny(arg, " \t\"") {
		return arg
	}
	var out strings.Builder
	backslashes := 0
	for _, c := range []byte(arg) {
		if c == '"' {
			out.WriteString(strings.Repeat(`\`, backslashes+1))
		}
		if c == '\\' {
			backslashes++
		} else {
			backslashes = 0
		}
		out.WriteByte(c)
	}
	return `"` + out.String() + strings.Repeat(`\`, backslashes) + `"`
}

// SplitWindows splits arguments as a Go program on Windows does, kubelet included.
// Only spaces and tabs separate them, so a line break is part of its argument.
func SplitWindows(line string) []string {
	var args []string
	for {
		line = strings.TrimLeft(line, " \t")
		if line == "" {
			return args
		}
		var arg string
		arg, line = cutWindowsArg(line)
		args = append(args, arg)
	}
}

// cutWindowsArg reads the argument at the start of a line, and returns the rest too.
func cutWindowsArg(line string) (arg, rest string) {
	var word strings.Builder
	quoted := false
	for line != "" {
		switch c := line[0]; {
		case (c == ' ' || c == '\t') && !quoted:
			return word.String(), line
		case c == '\\':
			var text string
			text, line = cutBackslashes(line)
			word.WriteString(text)
		case quoted && strings.HasPrefix(line, `""`):
			// Inside quotes, a doubled quote is a literal one and also ends the quoting.
			word.WriteByte('"')
			quoted = false
			line = line[2:]
		case c == '"':
			quoted = !quoted
			line = line[1:]
		default:
			word.WriteByte(c)
			line = line[1:]
		}
	}
	return word.String(), ""
}

// cutBackslashes reads a run of backslashes. Before a quote, each pair stands
// for one, and one that is left over makes the quote literal.
func cutBackslashes(line string) (text, rest string) {
	rest = strings.TrimLeft(line, `\`)
	count := len(line) - len(rest)
	if !strings.HasPrefix(rest, `"`) {
		return line[:count], rest
	}
	text = line[:count/2]
	if count%2 == 1 {
		return text + `"`, rest[1:]
	}
	return text, rest
}
