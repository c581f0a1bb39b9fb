package text

import (
	"fmt"
	"strconv"
	"strings"
	"unicode"
)

// Show writes arguments so that a reader can tell where each begins and ends.
func Show(args ...string) string {
	shown := make([]string, len(args))
	for i, arg := range args {
		shown[i] = Printable(arg)
		if arg == "" || strings.Contains(arg, " ") {
			shown[i] = "'" + shown[i] + "'"
		}
	}
	return strings.Join(shown, " ")
}

// Some is Show for a list that may be long. It shows the first few, and counts the rest.
func Some(args []string) string {
	const most = 4
	if len(args) > most {
		return fmt.Sprintf("%s and %d more", Show(args[:most]...), len(args)-most)
	}
	return Show(args...)
}

// Printable keeps an image's text from steering the terminal or forging a line.
func Printable(s string) string {
	var out strings.Builder
	for _, r := range s {
		if unicode.IsPrint(r) {
			out.WriteRune(r)
		} else {
			out.WriteString(strings.Trim(strconv.QuoteRune(r), "'"))
		}
	}
	return out.String()
}
