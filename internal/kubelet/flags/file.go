package flags

import (
	"fmt"
	"strings"

	"github.com/kubeletsvc/packer-plugin-kubelet/internal/base/text"
)

// Variable is the one variable that kubeadm writes to the flags file.
const Variable = "KUBELET_KUBEADM_ARGS"

// MaxFileSize is far above the size of any real flags file.
const MaxFileSize = 1 << 20

// File is the content of a flags file.
type File struct {
	Args []string
	// Line is the line of the last assignment to Variable, which is the one that counts.
	Line int
}

// Format returns a flags file as kubeadm writes one.
func Format(items ...string) []byte {
	value := strings.NewReplacer(`\`, `\\`, `"`, `\"`).Replace(strings.Join(items, " "))
	return []byte(Variable + `="` + value + "\"\n")
}

// ParseFile reads a whole flags file, or refuses it. Nothing in it is expanded or run. A backslash that escapes
// nothing is kept, because Windows paths need it.
func ParseFile(data []byte) (File, error) {
	if len(data) > MaxFileSize {
		return File{}, fmt.Errorf("it is over the limit of %d bytes", MaxFileSize)
	}
	source, err := text.Decode(data)
	if err != nil {
		return File{}, err
	}
	value, line, err := lastAssignment(source)
	if err != nil {
		return File{}, err
	}
	args, err := Split(value)
	if err != nil {
		return File{}, fmt.Errorf("line %d: %w", line, err)
	}
	return File{Args: args, Line: line}, nil
}

// lastAssignment returns the value that Variable ends up with, and the line that assigns it.
func lastAssignment(source string) (value string, valueLine int, err error) {
	misspelt := ""
	for line := 1; source != ""; {
		next := readStatement(source)
		switch {
		case next.unclosed:
			return "", 0, fmt.Errorf(
				"line %d: the value is never closed, so the file may be half written; end it with its quote", line)
		case next.name == Variable:
			value = next.value
			valueLine = line
		case strings.EqualFold(next.name, Variable):
			misspelt = next.name
		}
		line += strings.Count(source[:next.length], "\n")
		source = source[next.length:]
	}
	switch {
	case valueLine != 0:
		return value, valueLine, nil
	case misspelt != "":
		return "", 0, fmt.Errorf("it sets %s; write the name as %s", misspelt, Variable)
	}
	return "", 0, fmt.Errorf(`it does not set %s; for no flags, write %[1]s=""`, Variable)
}

// statement is one assignment, or one line of anything else, which has no name.
type statement struct {
	name, value string
	// length is the number of bytes that the statement takes, with its line end.
	length   int
	unclosed bool
}

func readStatement(source string) statement {
	line := source[:endOfLine(source, 0)]
	beforeEquals, _, isAssignment := strings.Cut(line, "=")
	name := strings.TrimSpace(beforeEquals)
	if !isAssignment || strings.HasPrefix(name, "#") || strings.HasPrefix(name, ";") {
		return statement{length: len(line)}
	}
	if words := strings.Fields(name); len(words) == 2 && words[0] == "export" {
		name = words[1]
	}

	rest := strings.TrimLeft(source[len(beforeEquals)+1:], " \t")
	var found statement
	switch {
	case rest == "":
		// A file that ends here was cut off just before kubeadm wrote the opening quote.
		found.unclosed = name == Variable
	case rest[0] == '"' || rest[0] == '\'':
		found = readQuoted(rest)
	default:
		found = readBare(rest)
	}
	found.name = name
	found.length += len(source) - len(rest)
	return found
}

// readBare reads a value without quotes. A backslash at the end of a line continues it.
func readBare(source string) statement {
	end := endOfLine(source, 0)
	for end < len(source) && strings.HasSuffix(source[:end], "\\\n") {
		end = endOfLine(source, end)
	}
	joined := strings.ReplaceAll(source[:end], "\\\n", "")
	value, _, _ := strings.Cut(joined, " #")
	return statement{value: value, length: end}
}

func readQuoted(source string) statement {
	end := closingQuote(source)
	if end < 0 {
		return statement{unclosed: true}
	}
	value := source[1:end]
	if source[0] == '"' && strings.Contains(value, `\`) {
		value = strings.NewReplacer(`\\`, `\`, `\"`, `"`, `\$`, `$`, "\\`", "`", "\\\n", "").Replace(value)
	}
	return statement{value: value, length: endOfLine(source, end)}
}

func endOfLine(source string, from int) int {
	if i := strings.IndexByte(source[from:], '\n'); i >= 0 {
		return from + i + 1
	}
	return len(source)
}

// closingQuote finds the quote that closes the one in source[0], or returns -1. It must be the last thing on its line.
// Pairs of inner quotes are skipped, because people write --resolv-conf="" inside the outer ones.
func closingQuote(source string) int {
	quote := source[0]
	inPair := false
	for i := 1; i < len(source); i++ {
		switch {
		case source[i] == '\\' && quote == '"':
			i++
		case source[i] == quote && !inPair && isLineEnd(source[i+1:]):
			return i
		case source[i] == quote:
			inPair = !inPair
		}
	}
	return -1
}

// isLineEnd reports whether nothing but space and a comment is left on the line.
func isLineEnd(rest string) bool {
	trimmed := strings.TrimLeft(rest, " \t")
	followsSpace := len(trimmed) < len(rest)
	return trimmed == "" || trimmed[0] == '\n' || trimmed[0] == '#' && followsSpace
}
