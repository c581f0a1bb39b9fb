// Package quote keeps text as text in shells and on Windows command lines.
// systemd's own quoting lives beside its parser, in package unit.
package quote

import "strings"

// Shell joins words so that a POSIX shell reads them back unchanged.
func Shell(words ...string) string {
	quoted := make([]string, len(words))
	for i, word := range words {
		quoted[i] = word
		if word == "" || strings.ContainsFunc(word, isShellSpecial) {
			quoted[i] = "'" + strings.ReplaceAll(word, "'", `'\''`) + "'"
		}
	}
	return strings.Join(quoted, " ")
}

func isShellSpecial(r rune) bool {
	isAlphanumeric := 'a' <= r && r <= 'z' || 'A' <= r && r <= 'Z' || '0' <= r && r <= '9'
	return !isAlphanumeric && !strings.ContainsRune("-_./:,=+@", r)
}

// PowerShell returns a string literal. PowerShell ends one at a typographic
// single quote too.
func PowerShell(word string) string {
	return "'" + powerShellQuotes.Replace(word) + "'"
}

var powerShellQuotes = strings.NewReplacer("'", "''", "‘", "‘‘", "’", "’’", "‚", "‚‚", "‛", "‛‛")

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
		if backslashes++; c != '\\' {
			backslashes = 0
		}
		out.WriteByte(c)
	}
	return `"` + out.String() + strings.Repeat(`\`, backslashes) + `"`
}

// SplitWindows splits arguments as a Go program on Windows does, kubelet included.
func SplitWindows(line string) []string {
	var (
		args           []string
		word           []byte
		inWord, quoted bool
	)
	for i := 0; i < len(line); i++ {
		switch c := line[i]; {
		case (c == ' ' || c == '\t') && !quoted:
			if inWord {
				args = append(args, string(word))
			}
			word, inWord = nil, false
			continue
		case c == '\\':
			run := len(line[i:]) - len(strings.TrimLeft(line[i:], `\`))
			if !strings.HasPrefix(line[i+run:], `"`) {
				word = append(word, line[i:i+run]...)
				i += run - 1
				break
			}
			word = append(word, line[i:i+run/2]...)
			if i += run - 1; run%2 == 1 {
				word = append(word, '"')
				i++
			}
		case c == '"':
			if quoted && strings.HasPrefix(line[i+1:], `"`) {
				word = append(word, '"')
				i++
			}
			quoted = !quoted
		default:
			word = append(word, c)
		}
		inWord = true
	}
	if inWord {
		args = append(args, string(word))
	}
	return args
}
