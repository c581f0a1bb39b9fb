package profile

import (
	"cmp"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/kubeletsvc/packer-plugin-kubelet/internal/base/lazy"
)

// Withheld stands for a word that no check needed when the profile was made, and that might be a secret.
// It is one plain word, so the file still parses. If it reaches kubelet, the word was needed after all.
const Withheld = "NotCollected"

// vocabulary has the words that a profile may show, in lower case. A word that is needed in one place is kept in
// all, so that what was equal stays equal.
type vocabulary map[string]bool

var (
	// word matches a run of characters that means nothing to a parser, from its first letter or digit to its last.
	word = lazy.Regexp(wordPattern)
	// escapedWord also has the sign of an escape or of systemd's specifiers, which takes the word's first character.
	escapedWord = lazy.Regexp(`\\\\|%%|[\\%]?` + wordPattern)
	// numbered matches a word that begins with a character's number.
	numbered    = lazy.Regexp(`^\\(?:[xu][[:xdigit:]]{2}|[0-7]{3})`)
	escape      = lazy.Regexp(escapePattern)
	withEscapes = lazy.Regexp(`[\pL\pN_.-]*(?:(?:` + escapePattern + `)[\pL\pN_.-]*)+`)
)

const escapePattern = `\\(?:x[[:xdigit:]]{2}|u[[:xdigit:]]{4}|[0-7]{3}|[a-z])`

const wordPattern = `[\pL\pN_](?:[^\s"'` + "`" + `\\$%=,;:|&<>(){}\[\]/\x{FFFD}]*[\pL\pN_])?`

func partsOf(word string) []string {
	return strings.FieldsFunc(strings.ToLower(word), func(c rune) bool { return c == '.' || c == '-' })
}

func (v vocabulary) add(texts ...string) {
	for _, text := range texts {
		for _, found := range word().FindAllString(text, -1) {
			for _, part := range partsOf(found) {
				v[part] = true
			}
		}
	}
}

// addMatches adds the words in the one group of each match, or in the whole match if no group is part of it.
func (v vocabulary) addMatches(pattern lazy.Pattern, text string) {
	for _, match := range pattern().FindAllStringSubmatch(text, -1) {
		v.add(cmp.Or(strings.Join(match[1:], ""), match[0]))
	}
}

// addSpellings adds the escapes by which a text spells a word that is shown anyway, as \x41 does for A.
func (v vocabulary) addSpellings(text string, shown vocabulary) {
	for _, spelt := range withEscapes().FindAllString(text, -1) {
		plain := escape().ReplaceAllStringFunc(spelt, func(escaped string) string {
			char, _, _, err := strconv.UnquoteChar(escaped, 0)
			if err != nil {
				return " " // It is one of systemd's own, such as \s.
			}
			return string(char)
		})
		if shown.mask(plain) == plain {
			v.add(spelt)
		}
	}
}

func (v vocabulary) has(word string) bool {
	return !slices.ContainsFunc(partsOf(word), func(part string) bool { return !v[part] })
}

// mask withholds every other word. Quotes, spaces and escapes stay, because a check may find a fault in those.
func (v vocabulary) mask(text string) string {
	return escapedWord().ReplaceAllStringFunc(text, func(found string) string {
		plain := strings.TrimLeft(found, `\%`)
		switch {
		case v.has(plain):
			return found
		case plain == found:
			return Withheld
		case numbered().MatchString(found):
			return `\x20` + Withheld // Escapes by number could spell a secret out.
		}
		_, size := utf8.DecodeRuneInString(plain)
		return found[:1+size] + v.mask(plain[size:])
	})
}
