package report

import (
	"bytes"
	"encoding/json"
	"encoding/xml"
	"fmt"
	"path/filepath"
	"strings"
	"unicode"
	"unicode/utf16"
)

// Formats lists what Render takes.
var Formats = []string{"text", "json", "junit", "sarif"}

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
	switch format {
	case "json":
		return ASCIIJSON(r.WithEmptyLists())
	case "junit":
		return r.junit()
	case "sarif":
		return r.sarif()
	}
	return []byte(r.Text(colour))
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

type junitSuite struct {
	XMLName  xml.Name    `xml:"testsuite"`
	Name     string      `xml:"name,attr"`
	Tests    int         `xml:"tests,attr"`
	Failures int         `xml:"failures,attr"`
	Errors   int         `xml:"errors,attr"`
	Cases    []junitCase `xml:"testcase"`
	Output   string      `xml:"system-out"`
}

type junitCase struct {
	Class   string        `xml:"classname,attr"`
	Name    string        `xml:"name,attr"`
	File    string        `xml:"file,attr,omitempty"`
	Line    int           `xml:"line,attr,omitempty"`
	Failure *junitProblem `xml:"failure"`
	Error   *junitProblem `xml:"error"`
	Output  string        `xml:"system-out,omitempty"`
}

type junitProblem struct {
	Message string `xml:"message,attr"`
	Detail  string `xml:",chardata"`
}

// junit has one case for the verdict and one for each finding. Warnings pass, except under strict.
func (r Result) junit() []byte {
	const name = "kubeletsvc"
	suite := junitSuite{Name: name, Tests: 1 + len(r.Findings), Output: r.Text(false)}
	verdict := junitCase{Class: name, Name: "wired"}
	switch {
	case r.Error != "":
		verdict.Error = &junitProblem{r.Error, r.Error}
		suite.Errors++
	case r.Verdict == NotWired || r.Verdict == Unknown || r.hasJoin(NotWired) || r.hasJoin(Unknown):
		verdict.Failure = &junitProblem{r.headline(), r.Summary()}
		suite.Failures++
	}
	suite.Cases = append(suite.Cases, verdict)
	for _, finding := range r.Findings {
		testCase := junitCase{Class: name, Name: string(finding.Code), File: finding.File, Line: finding.Line}
		if finding.Severity == Error || r.Strict {
			testCase.Failure = &junitProblem{finding.Message, finding.String()}
			suite.Failures++
		} else {
			testCase.Output = finding.String()
		}
		suite.Cases = append(suite.Cases, testCase)
	}
	encoded, err := xml.MarshalIndent(struct {
		XMLName xml.Name `xml:"testsuites"`
		Suite   junitSuite
	}{Suite: suite}, "", "  ")
	if err != nil {
		panic(err) // Plain data always encodes.
	}
	return append(append([]byte(xml.Header), encoded...), '\n')
}
