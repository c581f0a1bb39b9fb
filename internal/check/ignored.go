package check

import (
	"slices"
	"strings"

	"github.com/kubeletsvc/packer-plugin-kubelet/docs"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/base/pos"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/base/text"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/report"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/service/spec"
)

// CodeUnknown is the code for an entry of ignore_findings that drops nothing.
const CodeUnknown report.Code = "code-unknown"

// UnknownCodes warns of the entries of ignore_findings that are no finding's code.
func UnknownCodes(options spec.Spec) []report.Finding {
	var findings []report.Finding
	codes := docs.FindingCodes()
	for _, entry := range options.IgnoreFindings {
		namesField := strings.Contains(entry, ":")
		if namesField || slices.Contains(codes, entry) {
			continue
		}
		finding := CodeUnknown.Warnf(pos.Origin{}, "ignore_findings has %s, which is no code of this release.", entry)
		if nearest := text.Closest(entry, codes); nearest != "" {
			findings = append(findings, finding.Fixf("Write %s, if that is what you meant.", nearest))
		} else if !options.Strict {
			// Under strict a warning fails the run, which a code from a newer release must not do.
			findings = append(findings, finding.Fixf("Correct or remove it, unless it is for a newer release."))
		}
	}
	return findings
}
