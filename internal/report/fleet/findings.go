package fleet

import (
	"cmp"
	"regexp"
	"slices"
	"strings"

	"github.com/kubeletsvc/packer-plugin-kubelet/internal/finding"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/report"
)

// Finding is one code at one severity, with all who have it.
type Finding struct {
	Severity finding.Severity `json:"severity"`
	Code     finding.Code     `json:"code"`
	Hosts    []string         `json:"hosts"`
	// Cases has each place and wording of the finding, the commonest first.
	Cases []Case `json:"cases"`
}

// Case is the hosts on which a finding reads alike.
type Case struct {
	Message string   `json:"message"`
	File    string   `json:"file"`
	Line    int      `json:"line"`
	Fix     string   `json:"fix"`
	Join    string   `json:"join,omitempty"`
	Hosts   []string `json:"hosts"`
}

// processID is in some messages, and would make a case of every node.
var processID = regexp.MustCompile(` \(PID \d+\)`)

// findingsOf puts errors first, and then the findings that most hosts have.
func findingsOf(members []Member) []Finding {
	type kind struct {
		severity finding.Severity
		code     finding.Code
	}
	findings := []Finding{}
	findingAt := map[kind]int{}
	caseAt := map[report.Finding]int{}
	for _, member := range members {
		for _, found := range member.Result.Findings {
			found.Message = processID.ReplaceAllString(found.Message, "")
			key := kind{found.Severity, found.Code}
			if _, isKnown := findingAt[key]; !isKnown {
				findingAt[key] = len(findings)
				findings = append(findings, Finding{Severity: found.Severity, Code: found.Code})
			}
			each := &findings[findingAt[key]]
			each.Hosts = appendOnce(each.Hosts, member.Name)

			if _, isKnown := caseAt[found]; !isKnown {
				caseAt[found] = len(each.Cases)
				each.Cases = append(each.Cases,
					Case{Message: found.Message, File: found.File, Line: found.Line, Fix: found.Fix, Join: found.Join})
			}
			alike := &each.Cases[caseAt[found]]
			alike.Hosts = appendOnce(alike.Hosts, member.Name)
		}
	}
	for _, each := range findings {
		slices.SortStableFunc(each.Cases, func(a, b Case) int { return len(b.Hosts) - len(a.Hosts) })
	}
	slices.SortFunc(findings, func(a, b Finding) int {
		return cmp.Or(
			strings.Compare(string(a.Severity), string(b.Severity)),
			len(b.Hosts)-len(a.Hosts),
			strings.Compare(string(a.Code), string(b.Code)),
		)
	})
	return findings
}

// appendOnce looks only at the last name, so the repeats of a name must come one after another.
func appendOnce(names []string, name string) []string {
	if len(names) > 0 && names[len(names)-1] == name {
		return names
	}
	return append(names, name)
}
