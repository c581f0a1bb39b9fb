package report

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"unicode"
	"unicode/utf16"

	"github.com/kubeletsvc/packer-plugin-kubelet/internal/finding"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/report/junit"
)

// Formats lists what Render takes.
var Formats = []string{"text", "json", "junit", "sarif"}

// VerboseText is one more format, for the option verbose: text with every command line.
const VerboseText = "verbose text"

// FormatOf picks the format for a report file by its name.
func FormatOf(path string) string {
	switch strings.ToLower(filepath.Ext(path)) {
	case ".xml":
		return "junit"
	case ".sarif":
		return "sarif"
	case ".txt":
		return "text"
	}
	return "json"
}

// Render writes the result in one of Formats. Only text can have colour.
func (r Result) Render(format string, colour bool) []byte {
	r = r.WithoutSecrets()
	switch format {
	case "json":
		return ASCIIJSON(r.WithEmptyLists())
	case "junit":
		return r.junit()
	case "sarif":
		return r.sarif()
	}
	return []byte(r.text(&textPage{colour: colour, isVerbose: format == VerboseText}))
}

// Save writes the result to report files, each in the format that its name asks for.
func (r Result) Save(paths []string) (failures error) {
	for _, path := range paths {
		err := os.MkdirAll(filepath.Dir(path), 0o755)
		if err == nil {
			err = os.WriteFile(path, r.Render(FormatOf(path), false), 0o644)
		}
		if err != nil {
			failures = errors.Join(failures, fmt.Errorf("report_file: %w", err))
		}
	}
	return failures
}

// WithEmptyLists makes JSON show an empty list as [] and not as null, so that scripts can loop over it.
func (r Result) WithEmptyLists() Result {
	r.Argv = append([]string{}, r.Argv...)
	r.Findings = append([]Finding{}, r.Findings...)
	return r
}

// ASCIIJSON encodes plain data so that it survives any Windows code page.
func ASCIIJSON(value any) []byte {
	var encoded, ascii bytes.Buffer
	encoder := json.NewEncoder(&encoded)
	encoder.SetEscapeHTML(false)
	encoder.SetIndent("", "  ")
	if err := encoder.Encode(value); err != nil {
		panic(err) // Plain data always encodes.
	}
	for _, r := range encoded.String() {
		if r <= unicode.MaxASCII {
			ascii.WriteRune(r)
			continue
		}
		for _, unit := range utf16.AppendRune(nil, r) {
			fmt.Fprintf(&ascii, `\u%04x`, unit)
		}
	}
	return ascii.Bytes()
}

// junit has one case for the verdict and one for each finding. Warnings pass, except under strict.
func (r Result) junit() []byte {
	suite := junit.Suite{Output: r.text(&textPage{})}
	verdict := junit.Case{Name: "wired"}
	switch {
	case r.Error != "":
		verdict.Error = &junit.Problem{Message: r.Error, Detail: r.Error}
	case r.Has(NotWired) || r.Has(Unknown):
		verdict.Failure = &junit.Problem{Message: r.headline(), Detail: r.Summary()}
	}
	suite.Add(verdict)
	for _, each := range r.Findings {
		testCase := junit.Case{Name: string(each.Code), File: each.File, Line: each.Line}
		if each.Severity == finding.Error || r.Strict {
			testCase.Failure = &junit.Problem{Message: each.Message, Detail: each.String()}
		} else {
			testCase.Output = each.String()
		}
		suite.Add(testCase)
	}
	return suite.XML()
}
