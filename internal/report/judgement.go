package report

import (
	"maps"
	"slices"

	"github.com/kubeletsvc/packer-plugin-kubelet/internal/finding"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/judge"
)

// SetJudgement puts what was concluded into words, with errors ahead of warnings.
func (r *Result) SetJudgement(j judge.Judgement) {
	r.Verdict = j.Verdict
	r.Startup = j.Startup
	r.Findings = nil
	r.Joins = nil
	for _, unchecked := range j.Unchecked {
		if !slices.Contains(r.Unchecked, unchecked) {
			r.Unchecked = append(slices.Clip(r.Unchecked), unchecked)
		}
	}
	for _, f := range j.Findings {
		r.Findings = append(r.Findings, Describe(f))
	}
	for i, own := range j.FindingsByJoin() {
		r.Joins = append(r.Joins, describeJoin(j.Joins[i]))
		for _, f := range own {
			described := Describe(f)
			described.Join = j.Joins[i].Name
			described.JoinNumber = i + 1
			r.Findings = append(r.Findings, described)
		}
	}
	r.Findings = slices.Concat(r.With(finding.Error), r.With(finding.Warning))
}

// Describe puts one finding into words.
func Describe(f finding.Finding) Finding {
	message := f.Message
	if by := f.LoweredBy; by != nil && by.At.File != "" {
		message = message.Then("It is only a warning, because %s (%s) may put this right.", by.What, by.At)
	} else if by != nil {
		message = message.Then("It is only a warning, because %s may put this right.", by.What)
	}
	// A whole JSON document may be on one line.
	const longestSource = 1000
	if len(f.Source) > longestSource {
		f.Source = ""
	}
	return Finding{
		Subject: subjectOf(f), Source: f.Source, GeneratedFrom: f.GeneratedFrom,
		Severity: f.Severity, Code: f.Rule.Code, Message: message.Render(), Fix: f.Fix.Render(),
		File: f.At.File, Line: f.At.Line, InTemplate: f.InTemplate, StopsKubelet: f.StopsKubelet,
	}
}

// subjectOf passes over a value, which may be a secret.
func subjectOf(f finding.Finding) string {
	for _, subject := range f.Subjects {
		switch {
		case subject.Name == "" || subject.Kind == finding.ValueKind || subject.Kind == finding.LineKind:
		case subject.Kind == finding.FlagKind:
			return "--" + subject.Name
		default:
			return subject.Name
		}
	}
	return ""
}

func describeJoin(join judge.Join) Join {
	described := Join{
		Name: join.Name, Kind: join.Kind, File: join.At.File, Line: join.At.Line,
		Verdict: join.Verdict, Startup: join.Startup, Failed: join.Failed(), Node: describeRegistration(join.Node),
	}
	if join.Later != nil {
		described.Later = new(describeRegistration(*join.Later))
	}
	return described
}

// describeRegistration has empty lists where the node has none, so that scripts can loop over them.
func describeRegistration(node judge.Node) Node {
	described := Node{
		Argv: append([]string{}, node.Argv...), Taints: append([]string{}, node.Taints...),
		Labels: map[string]string{}, ProviderID: node.ProviderID,
	}
	maps.Copy(described.Labels, node.Labels)
	return described
}
