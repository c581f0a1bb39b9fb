package engine

import (
	"regexp"
	"slices"

	"github.com/kubeletsvc/packer-plugin-kubelet/internal/base/pos"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/report"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/target"
)

// withBlindSpots takes all certainty out of the result for an image that may be stale.
// What was found stays, as warnings.
func withBlindSpots(result *report.Result, blindSpots []target.BlindSpot) {
	if len(blindSpots) == 0 {
		return
	}
	result.Verdict = report.Unknown
	result.Method = report.Static
	result.Startup = ""
	for i := range result.Joins {
		result.Joins[i].Verdict = report.Unknown
		result.Joins[i].Startup = ""
		result.Joins[i].Failed = false
	}
	found := result.Findings
	result.Findings = nil
	for _, spot := range blindSpots {
		code := report.ImageStale
		if spot.Unreadable {
			code = report.ImageUnreadable
		}
		result.Add(code.Warnf(pos.Origin{File: spot.File}, "%s", spot.Reason).Fixf("%s", spot.Fix))
	}
	// Any other finding may only say that the unreadable part is missing.
	if hasUnreadable(blindSpots) {
		return
	}
	for _, finding := range found {
		result.Add(finding.ErrorIf(false))
	}
}

func hasUnreadable(blindSpots []target.BlindSpot) bool {
	return slices.ContainsFunc(blindSpots, func(spot target.BlindSpot) bool { return spot.Unreadable })
}

// sayWhereToRun keeps a user from running a fix for a Windows image on the machine that only holds the image.
// A Windows command changes the registry of the machine that it runs on.
func sayWhereToRun(findings []report.Finding) {
	namesCommand := regexp.MustCompile(`(?i)\brun\b`)
	for i, finding := range findings {
		if finding.Join == "" && namesCommand.MatchString(finding.Fix) {
			findings[i].Fix += " Do that in the image's build or in the booted guest, not on this machine."
		}
	}
}
