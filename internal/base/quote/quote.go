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

var powerShellQuotes = strings.NewReplacer(
	"'", "''",
	"‘", "‘‘",
	"’", "’’",
	"‚", "‚‚",
	"‛", "‛‛",
)
