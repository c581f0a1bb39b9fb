package judge

import (
	"slices"

	"github.com/kubeletsvc/packer-plugin-kubelet/internal/finding"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/target"
)

// WithBlindSpots takes all certainty out of the judgement of an image that a boot may find otherwise than we read it.
// What was found stays, as warnings.
func (j Judgement) WithBlindSpots(spots []target.BlindSpot) Judgement {
	if len(spots) == 0 {
		return j
	}
	j = j.changeFindings(func(findings []finding.Finding) []finding.Finding {
		if HasUnreadable(spots) {
			return nil // Any finding may only say that the unreadable part is missing.
		}
		for i, f := range findings {
			findings[i] = lowered(f, nil)
		}
		return findings
	})
	j.Verdict = Unknown
	j.Startup = ""
	for i := range j.Joins {
		j.Joins[i].Verdict = Unknown
		j.Joins[i].Startup = ""
	}

	var reasons []finding.Finding
	for _, spot := range spots {
		rule := finding.ImageStale
		if spot.Unreadable {
			rule = finding.ImageUnreadable
		}
		reasons = append(reasons, rule.In(spot.File, "%s", spot.Reason).Fixf("%s", spot.Fix))
	}
	j.Findings = distinct(slices.Concat(Weigh(reasons...), j.Findings))
	return j
}

// HasUnreadable reports whether a check asked for a part of the image that cannot be read.
func HasUnreadable(spots []target.BlindSpot) bool {
	return slices.ContainsFunc(spots, func(spot target.BlindSpot) bool { return spot.Unreadable })
}

// WithoutProof takes the certainty out of a pool that was judged without some part of its image. Only the faults
// that cannot follow from that stay: the image's own, and those in what the template says.
func (j Join) WithoutProof(image Judgement, reasons []finding.Finding) Join {
	if len(reasons) == 0 {
		return j
	}
	ofImage := worstByID(image.Findings)
	kept := slices.DeleteFunc(slices.Clone(j.Findings), func(f finding.Finding) bool {
		_, isImages := ofImage[f.ID()]
		return !isImages && (!f.InTemplate || len(f.Absent) > 0)
	})
	j.Findings = slices.Concat(kept, Weigh(reasons...))
	if j.Verdict != NotWired || image.Verdict != NotWired {
		j.Verdict = Unknown
	}
	if !slices.ContainsFunc(kept, refusesStart) {
		j.Startup = ""
	}
	return j
}
