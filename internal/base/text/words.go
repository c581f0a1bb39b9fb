package text

import (
	"strings"

	"github.com/agext/levenshtein"
)

// Closest returns the candidate that word is most likely a typo of, or "".
func Closest(word string, candidates []string) string {
	const tooManyEdits = 3
	best := ""
	bestEdits := tooManyEdits
	for _, candidate := range candidates {
		edits := levenshtein.Distance(strings.ToLower(word), strings.ToLower(candidate), nil)
		if edits < bestEdits {
			best = candidate
			bestEdits = edits
		}
	}
	return best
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
