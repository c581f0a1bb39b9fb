package judge

import (
	"slices"
	"strings"

	"github.com/kubeletsvc/packer-plugin-kubelet/internal/base/text"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/finding"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/service/spec"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/target/tree"
)

// Ignoring applies the option ignore_findings, whose entries are CODE or CODE:SUBJECT.
func (j Judgement) Ignoring(options spec.Spec, paths tree.Style) Judgement {
	j = j.With(unknownCodes(options)...)
	isIgnored := func(f finding.Finding) bool {
		return slices.ContainsFunc(options.IgnoreFindings, func(entry string) bool {
			code, name, hasSubject := strings.Cut(entry, ":")
			return code == string(f.Rule.Code) && (!hasSubject || isAbout(f, name, paths))
		})
	}
	return j.changeFindings(func(findings []finding.Finding) []finding.Finding {
		return slices.DeleteFunc(findings, isIgnored)
	})
}

// isAbout reports whether a user's name for a flag, field, value, file, service or program fits a finding.
func isAbout(f finding.Finding, name string, paths tree.Style) bool {
	return slices.ContainsFunc(f.Concerns(), func(subject finding.Subject) bool {
		switch subject.Kind {
		case finding.FlagKind:
			return strings.TrimLeft(name, "-") == subject.Name
		case finding.FieldKind, finding.FileKind:
			return scale{paths: paths}.covers(finding.Subject{Kind: subject.Kind, Name: name}, subject)
		}
		return name == subject.Name
	})
}

// unknownCodes warns of the entries of ignore_findings that are no finding's code.
func unknownCodes(options spec.Spec) []finding.Finding {
	var findings []finding.Finding
	for _, entry := range options.IgnoreFindings {
		code, _, _ := strings.Cut(entry, ":")
		if finding.Lookup(finding.Code(code)) != nil {
			continue
		}
		unknown := finding.CodeUnknown.In("", "ignore_findings has %s, which is no code of this release.", code)
		if nearest := text.Closest(code, finding.Codes()); nearest != "" {
			findings = append(findings, unknown.Fixf("Write %s, if that is what you meant.", nearest))
		} else if !options.Strict {
			// Under strict a warning fails the run, which a code from a newer release must not do.
			findings = append(findings, unknown.Fixf("Correct or remove it, unless it is for a newer release."))
		}
	}
	return findings
}
