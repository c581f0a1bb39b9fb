// Package text reads files as editors and shells save them.
package text

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"strings"
	"unicode/utf16"
	"unicode/utf8"
)

// Decode returns the text of a UTF-8 or UTF-16 file, without a byte-order mark
// and with LF line ends.
func Decode(data []byte) (string, error) {
	if order := utf16Order(data); order != nil {
		if len(data)%2 != 0 {
			return "", errors.New("the UTF-16 text is cut short; save the file again as UTF-8")
		}
		units := make([]uint16, len(data)/2)
		for i := range units {
			units[i] = order.Uint16(data[2*i:])
		}
		data = []byte(string(utf16.Decode(units)))
	}
	decoded := lineEnds.Replace(strings.TrimLeft(string(data), "\ufeff"))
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

var lineEnds = strings.NewReplacer("\r\n", "\n", "\r", "\n")

// Oddity names the encoding that trips a reader of plain UTF-8, or returns "".
func Oddity(data []byte) string {
	switch {
	case IsUTF16(data):
		return "UTF-16 encoding"
	case bytes.HasPrefix(data, []byte("\ufeff")):
		return "byte-order mark"
	}
	return ""
}

// IsUTF16 reports whether a file is in that encoding, with or without a mark.
func IsUTF16(data []byte) bool { return utf16Order(data) != nil }

// utf16Order recognises UTF-16 by its mark, or by ASCII text's zero bytes.
func utf16Order(data []byte) binary.ByteOrder {
	switch {
	case len(data) < 2:
		return nil
	case data[0] == 0xFF && data[1] == 0xFE, len(data) >= 4 && data[0] != 0 && data[1] == 0 && data[3] == 0:
		return binary.LittleEndian
	case data[0] == 0xFE && data[1] == 0xFF, len(data) >= 4 && data[0] == 0 && data[1] != 0 && data[2] == 0:
		return binary.BigEndian
	}
	return nil
}

// LineOf returns the 1-based line on which needle first appears, or 0.
func LineOf(text, needle string) int {
	before, _, found := strings.Cut(text, needle)
	if !found {
		return 0
	}
	return 1 + strings.Count(before, "\n")
}

// Closest returns the candidate that word is most likely a typo of, or "".
func Closest(word string, candidates []string) string {
	best, bestDistance := "", 3
	for _, candidate := range candidates {
		if d := distance(strings.ToLower(word), strings.ToLower(candidate)); d < bestDistance {
			best, bestDistance = candidate, d
		}
	}
	return best
}

// distance is the Levenshtein distance.
func distance(a, b string) int {
	row := make([]int, len(b)+1)
	for j := range row {
		row[j] = j
	}
	for i := range len(a) {
		diagonal := row[0]
		row[0] = i + 1
		for j := range len(b) {
			if a[i] != b[j] {
				diagonal++
			}
			diagonal, row[j+1] = row[j+1], min(diagonal, row[j]+1, row[j+1]+1)
		}
	}
	return row[len(b)]
}

// Bool reads a boolean as Ansible, YAML or Go spells it.
func Bool(s string) (value, ok bool) {
	switch strings.ToLower(strings.TrimSpace(s)) {
	case "true", "t", "yes", "y", "on", "1":
		return true, true
	case "false", "f", "no", "n", "off", "0":
		return false, true
	}
	return false, false
}
