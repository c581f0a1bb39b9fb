// Package finding describes what is wrong as data. A check states the facts, package judge gives them a
// severity, and package report puts them into words.
package finding

import (
	"fmt"
	"slices"

	"github.com/kubeletsvc/packer-plugin-kubelet/internal/base/pos"
)

// Finding is one thing that is wrong, where it is, and what to do.
type Finding struct {
	Rule *Rule
	At   pos.Origin
	// Subjects are what the fault is in, the likeliest culprit first. With Rule and At they are its identity.
	Subjects     []Subject
	Message, Fix Text
	Certainty    Certainty
	// Absent lists the things that do not exist or are not set, and any of which may put the fault right.
	Absent []Subject
	// StopsKubelet marks a fault that keeps kubelet from starting. If it is an error, the startup is refused.
	StopsKubelet bool
	// InTemplate means that At is in a template, and not in a file of the machine.
	InTemplate bool
	// Source is the line that At names, and GeneratedFrom the file from which Helm or kustomize made its template.
	// A check leaves both empty.
	Source, GeneratedFrom string

	// Severity is written only by package judge, and so is LoweredBy, which says why an error became a warning.
	Severity  Severity
	LoweredBy *Unknown
}

// Certainty says how sure a check is that a fault will do harm.
type Certainty int

// The values of Certainty.
const (
	// Certain follows from the files, unless a command or a hook changes them.
	Certain Certainty = iota
	// Observed was seen on the machine as it is now, so no command or template can explain it away.
	Observed
	// Pending is certain once nothing comes later. In an image, a build step or a join may yet put it right.
	Pending
	// Possible depends on something that we cannot tell.
	Possible
	// Harmless is a form of the fault that loses nothing and stops nothing.
	Harmless
)

// Severity is "error" or "warning".
type Severity string

// The severities.
const (
	Error   Severity = "error"
	Warning Severity = "warning"
)

// At starts a finding that is certain.
func (r *Rule) At(at pos.Origin, format string, args ...any) Finding {
	return Finding{Rule: r, At: at, Message: Textf(format, args...)}
}

// In starts a finding about a file as a whole.
func (r *Rule) In(file, format string, args ...any) Finding {
	return r.At(pos.Origin{File: file}, format, args...)
}

// Fixf completes a finding with its remedy.
func (f Finding) Fixf(format string, args ...any) Finding {
	f.Fix = Textf(format, args...)
	return f
}

// About adds to what the fault is in. The file that At names counts without saying so.
func (f Finding) About(subjects ...Subject) Finding {
	f.Subjects = slices.Concat(f.Subjects, subjects)
	return f
}

// Lacking says which things should exist or be set, and are not.
func (f Finding) Lacking(subjects ...Subject) Finding {
	f.Absent = slices.Concat(f.Absent, subjects)
	return f.About(subjects...)
}

// Stopping marks the finding as one that keeps kubelet from starting.
func (f Finding) Stopping() Finding {
	f.StopsKubelet = true
	return f
}

// Observed marks a fault that was seen on the machine as it is now.
func (f Finding) Observed() Finding { return f.with(Observed) }

// Pending marks a fault that a later build step or a join may yet put right.
func (f Finding) Pending() Finding { return f.with(Pending) }

// Possible marks a fault that depends on something that we cannot tell.
func (f Finding) Possible() Finding { return f.with(Possible) }

// CertainIf marks the fault as only possible, unless the condition holds.
func (f Finding) CertainIf(condition bool) Finding {
	if condition {
		return f
	}
	return f.Possible()
}

// HarmlessIf marks the fault as one that loses nothing and stops nothing, if the condition holds.
func (f Finding) HarmlessIf(condition bool) Finding {
	if condition {
		return f.with(Harmless)
	}
	return f
}

func (f Finding) with(certainty Certainty) Finding {
	f.Certainty = certainty
	return f
}

// Concerns returns the Subjects, and those that follow from the finding's rule and place.
func (f Finding) Concerns() []Subject {
	subjects := slices.Concat(f.Subjects, f.Rule.Subjects)
	if f.At.File == "" || f.InTemplate {
		return subjects
	}
	// Many flags share a line, so a fault in one of them does not depend on the rest of it.
	if !slices.ContainsFunc(subjects, func(subject Subject) bool { return subject.Kind == FlagKind }) {
		subjects = append(subjects, Line(f.At))
	}
	return append(subjects, File(f.At.File))
}

// Names lists the Subjects of one kind.
func (f Finding) Names(kind SubjectKind) []string {
	var names []string
	for _, subject := range f.Subjects {
		if subject.Kind == kind {
			names = append(names, subject.Name)
		}
	}
	return names
}

// ID is the same for two findings of one fault, however each is worded and weighed.
type ID string

// ID identifies the fault.
func (f Finding) ID() ID { return ID(fmt.Sprintf("%s %q %q", f.Rule.Code, f.At, f.Subjects)) }

// Equal reports whether two findings say the same of one fault.
func (f Finding) Equal(other Finding) bool {
	return f.Rule == other.Rule && f.At == other.At && f.Message.Equal(other.Message)
}
