package fleet

import (
	"encoding/xml"
	"strings"

	"github.com/kubeletsvc/packer-plugin-kubelet/internal/report"
)

type junitSuites struct {
	XMLName xml.Name   `xml:"testsuites"`
	Suite   junitSuite `xml:"testsuite"`
}

type junitSuite struct {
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
	Failure *junitProblem `xml:"failure"`
	Error   *junitProblem `xml:"error"`
	Output  string        `xml:"system-out,omitempty"`
}

type junitProblem struct {
	Message string `xml:"message,attr"`
	Detail  string `xml:",chardata"`
}

// junit has one case for each host, and the summary's text as the suite's output.
func (s Summary) junit(text string) []byte {
	const name = "kubeletsvc"
	suite := junitSuite{Name: name, Tests: len(s.Hosts), Output: text}
	for _, host := range s.Hosts {
		testCase := junitCase{Class: name, Name: report.Printable(host.Name)}
		detail := host.result.Summary()
		headline, _, _ := strings.Cut(detail, "\n")
		switch host.ExitStatus {
		case report.ExitOK:
			for _, warning := range host.result.Findings {
				testCase.Output += warning.String() + "\n"
			}
		case report.ExitCouldNotRun:
			testCase.Error = &junitProblem{headline, detail}
			suite.Errors++
		default:
			testCase.Failure = &junitProblem{headline, detail}
			suite.Failures++
		}
		suite.Cases = append(suite.Cases, testCase)
	}
	encoded, err := xml.MarshalIndent(junitSuites{Suite: suite}, "", "  ")
	if err != nil {
		panic(err) // Plain data always encodes.
	}
	return []byte(xml.Header + string(encoded) + "\n")
}
