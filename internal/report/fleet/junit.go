package fleet

import (
	"strings"

	"github.com/kubeletsvc/packer-plugin-kubelet/internal/base/text"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/report"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/report/junit"
)

// junit has one case for each host, and the summary's text as the suite's output.
func (s Summary) junit(page string) []byte {
	const name = "kubeletsvc"
	suite := junit.Suite{Name: name, Output: page}
	for _, host := range s.Hosts {
		testCase := junit.Case{Class: name, Name: text.Printable(host.Name)}
		detail := host.result.Summary()
		headline, _, _ := strings.Cut(detail, "\n")
		switch host.ExitStatus {
		case report.ExitOK:
			for _, warning := range host.result.Findings {
				testCase.Output += warning.String() + "\n"
			}
		case report.ExitCouldNotRun:
			testCase.Error = &junit.Problem{Message: headline, Detail: detail}
		default:
			testCase.Failure = &junit.Problem{Message: headline, Detail: detail}
		}
		suite.Cases = append(suite.Cases, testCase)
	}
	return suite.XML()
}
