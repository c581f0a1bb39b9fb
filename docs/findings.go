// Package docs gives the programs what the manual already lists, so that there is no second list to keep.
package docs

import (
	_ "embed" // The page is part of the program.
	"strings"
)

//go:embed findings.md
var findings string

// FindingCodes lists the code of every finding. A test holds the page to the codes that are declared.
func FindingCodes() []string {
	var codes []string
	for line := range strings.Lines(findings) {
		if row, isRow := strings.CutPrefix(line, "| `"); isRow {
			code, _, _ := strings.Cut(row, "`")
			codes = append(codes, code)
		}
	}
	return codes
}
