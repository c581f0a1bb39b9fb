// Package text reads files and words as people write them.
package text

import (
	"bytes"
	"fmt"
	"strings"
	"unicode/utf8"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// Decode returns the text of a file, without a byte-order mark and with LF line ends. The file is UTF-8, unless its
// mark says that it is UTF-16.
func Decode(data []byte) (string, error) {
	data, _, err := transform.Bytes(unicode.BOMOverride(transform.Nop), data)
	if err != nil {
		return "", err
	}
	decoded := strings.ReplaceAll(string(data), "\r\n", "\n")
	decoded = strings.ReplaceAll(decoded, "\r", "\n")
	for i, line := range strings.Split(decoded, "\n") {
		if !utf8.ValidString(line) {
			return "", fmt.Errorf("line %d is not valid UTF-8; save the file as UTF-8", i+1)
		}
		if strings.Contains(line, "\x00") {
			return "", fmt.Errorf("line %d holds a NUL byte; save the file as UTF-8 text", i+1)
		}
	}
	return decoded, nil
}

// Oddity names what would trip a reader of plain UTF-8, or returns "".
func Oddity(data []byte) string {
	switch {
	case IsUTF16(data):
		return "UTF-16 encoding"
	case bytes.HasPrefix(data, []byte("\ufeff")):
		return "byte-order mark"
	}
	return ""
}

// IsUTF16 reports whether a file begins with the byte-order mark of UTF-16.
func IsUTF16(data []byte) bool {
	return bytes.HasPrefix(data, []byte("\xff\xfe")) || bytes.HasPrefix(data, []byte("\xfe\xff"))
}

// LineOf returns the 1-based line on which needle first appears, or 0.
func LineOf(text, needle string) int {
	before, _, found := strings.Cut(text, needle)
	if !found {
		return 0
	}
	return 1 + strings.Count(before, "\n")
}
