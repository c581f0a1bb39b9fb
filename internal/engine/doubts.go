package engine

import (
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/flags"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/report"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/target"
)

// withDoubts takes all certainty out of the result for an image that may be stale. What was found stays, as warnings.
func withDoubts(result *report.Result, doubts []target.Doubt) {
	if len(doubts) == 0 {
		return
	}
	result.Verdict = report.Unknown
	result.Startup = ""
	for i := range result.Joins {
		result.Joins[i].Verdict = report.Unknown
		result.Joins[i].Startup = ""
		result.Joins[i].Failed = false
	}
	found := result.Findings
	result.Findings = nil
	for _, doubt := range doubts {
		result.Add(report.ImageStale.Warnf(flags.Origin{File: doubt.File}, "%s", doubt.Reason).Fixf("%s", doubt.Fix))
	}
	for _, finding := range found {
		result.Add(finding.ErrorIf(false))
	}
}
