package unit

import (
	"fmt"
	"strings"

	"github.com/kubeletsvc/packer-plugin-kubelet/internal/base/lazy"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/target/unitfile"
)

// QuoteSetting writes one word of Environment=, or the program of ExecStart=.
func QuoteSetting(word string) string {
	var out strings.Builder
	for _, c := range []byte(word) {
		switch {
		case c == '%':
			out.WriteString("%%")
		case c == '"' || c == '\\':
			out.Write([]byte{'\\', c})
		case unitfile.IsControl(rune(c)), word == ";": // systemd 219 ends a command at a semicolon even in quotes.
			fmt.Fprintf(&out, `\x%02x`, c)
		default:
			out.WriteByte(c)
		}
	}
	if word == "" || strings.ContainsAny(out.String(), ` '"\`) {
		return `"` + out.String() + `"`
	}
	return out.String()
}

// QuoteArgument writes one argument of ExecStart=.
func QuoteArgument(arg string) string { return QuoteSetting(strings.ReplaceAll(arg, "$", "$$")) }

// longestLine is the most that systemd 219 reads as one line of a unit file.
const longestLine = 2046

// Fold continues a line that is too long for systemd 219, with a new line for each flag. systemd puts a space in place
// of each break, so the meaning is the same inside quotes too.
func Fold(line string) string {
	if len(line) <= longestLine {
		return line
	}
	return spaceBeforeFlag().ReplaceAllString(line, "\\\n$1")
}

var spaceBeforeFlag = lazy.Regexp(` (\\?"?-)`)

// QuotePath writes the path of EnvironmentFile=. systemd reads it as a glob pattern, and does not remove quotes.
func QuotePath(path string) string { return pathEscapes.Replace(path) }

var pathEscapes = strings.NewReplacer("%", "%%", "*", `\*`, "?", `\?`, "[", `\[`, `\`, `[\\]`)

// JoinVariable is the inverse of SplitVariable.
func JoinVariable(args []string) string {
	quoted := make([]string, len(args))
	for i, arg := range args {
		quoted[i] = arg
		if arg == "" || strings.ContainsAny(arg, whitespace+`'"\`) {
			quoted[i] = `"` + doubleQuoted.Replace(arg) + `"`
		}
	}
	return strings.Join(quoted, " ")
}

var doubleQuoted = strings.NewReplacer(`\`, `\\`, `"`, `\"`)

// QuotedAssignment writes a line of an environment file that can hold any value.
func QuotedAssignment(name, value string) string {
	return name + `="` + doubleQuoted.Replace(value) + `"`
}

// BareAssignment writes arguments as an environment file's line with no quotes around its value, so that sed can
// append to it.
func BareAssignment(name string, args []string) string {
	value := JoinVariable(args)
	if strings.ContainsAny(value, "\r\n") {
		return QuotedAssignment(name, value)
	}
	value = strings.ReplaceAll(value, `\`, `\\`)
	// Only a quote at the very start of a value is special.
	if strings.HasPrefix(value, `"`) {
		value = `\` + value
	}
	return name + "=" + value
}
