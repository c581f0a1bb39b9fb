package judge

import (
	"slices"
	"strings"

	"github.com/kubeletsvc/packer-plugin-kubelet/internal/finding"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/start"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/target/tree"
)

// scale is the table of severities, with the circumstances in which it is applied.
type scale struct {
	// isFinal means that no later build step or join will put a pending fault right.
	isFinal  bool
	unknowns []finding.Unknown
	paths    tree.Style
}

func scaleFor(s *start.Start) scale {
	return scale{isFinal: s.IsFinal, unknowns: s.Unknowns, paths: s.Paths}
}

// Weigh gives their severities to findings that do not belong to a start, such as those about the run itself.
func Weigh(findings ...finding.Finding) []finding.Finding { return scale{}.weigh(findings) }

// weigh drops the findings about values that are not known, and gives each of the others its severity.
func (s scale) weigh(findings []finding.Finding) []finding.Finding {
	var weighed []finding.Finding
	for _, f := range findings {
		if s.isHidden(f) {
			continue
		}
		f.Severity = finding.Warning
		if s.isFault(f) {
			f.LoweredBy = s.whatAddresses(f)
			if f.LoweredBy == nil {
				f.Severity = finding.Error
			}
		}
		weighed = append(weighed, f)
	}
	return weighed
}

// weighWiring is weigh for the causes of a verdict. A command that we cannot read may rewire the service.
// That never makes a pass, because the verdict is then unknown.
func (s scale) weighWiring(causes []finding.Finding) []finding.Finding {
	weighed := s.weigh(causes)
	unreadable := s.find(func(u finding.Unknown) bool { return u.Unreadable })
	if unreadable == nil {
		return weighed
	}
	for i, f := range weighed {
		if isError(f) && f.Certainty != finding.Observed {
			weighed[i] = lowered(f, unreadable)
		}
	}
	return weighed
}

func lowered(f finding.Finding, by *finding.Unknown) finding.Finding {
	f.Severity = finding.Warning
	f.LoweredBy = by
	return f
}

// isFault reports whether a finding is an error by what we have read, leaving aside what we could not.
func (s scale) isFault(f finding.Finding) bool {
	isCertain := f.Certainty == finding.Certain || f.Certainty == finding.Observed ||
		f.Certainty == finding.Pending && s.isFinal
	return isCertain && f.Rule.Level == finding.Error
}

// isHidden reports whether a finding rests on a value that is not known.
func (s scale) isHidden(f finding.Finding) bool {
	// The finding that says that something is not known must not be hidden by that very thing.
	return f.Rule != finding.JoinIncomplete && s.hides(f.Concerns()...)
}

func (s scale) hides(subjects ...finding.Subject) bool {
	return s.find(func(u finding.Unknown) bool { return s.coversAny(u.Hides, subjects) }) != nil
}

// whatAddresses returns a command, hook or Secret that is seen to change the finding's subject, or that may
// create what it finds absent.
func (s scale) whatAddresses(f finding.Finding) *finding.Unknown {
	if f.Certainty == finding.Observed {
		return nil
	}
	concerns := f.Concerns()
	// Programs and services are files, so whatever may create any file may create them.
	mayBeAnyFile := slices.ContainsFunc(f.Absent, func(absent finding.Subject) bool {
		return absent.Kind == finding.ProgramKind || absent.Kind == finding.ServiceKind
	})
	return s.find(func(u finding.Unknown) bool {
		return s.coversAny(u.Changes, concerns) || s.coversAny(u.Supplies, f.Absent) ||
			mayBeAnyFile && slices.Contains(u.Supplies, finding.AnyFile)
	})
}

func (s scale) find(matches func(finding.Unknown) bool) *finding.Unknown {
	if at := slices.IndexFunc(s.unknowns, matches); at >= 0 {
		return &s.unknowns[at]
	}
	return nil
}

func (s scale) coversAny(wider, subjects []finding.Subject) bool {
	return slices.ContainsFunc(wider, func(w finding.Subject) bool {
		return slices.ContainsFunc(subjects, func(subject finding.Subject) bool { return s.covers(w, subject) })
	})
}

// covers reports whether a subject is the wider one, or a part of it.
func (s scale) covers(wider, subject finding.Subject) bool {
	switch {
	case wider.Kind == finding.ValueKind:
		return strings.Contains(subject.Name, wider.Name)
	case wider.Kind != subject.Kind:
		return false
	case wider.Name == "" || wider.Name == subject.Name:
		return true
	case wider.Kind == finding.FieldKind:
		return strings.HasPrefix(subject.Name, wider.Name+".")
	case wider.Kind == finding.FileKind && s.paths.IsAbs(wider.Name):
		return s.paths.IsAbs(subject.Name) && s.paths.IsWithin(subject.Name, wider.Name)
	case wider.Kind == finding.FileKind:
		return wider.Name == s.paths.Base(subject.Name)
	}
	return false
}
