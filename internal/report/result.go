// Package report is the result of a run, and its text, JSON, JUnit and SARIF forms.
package report

import (
	"fmt"
	"slices"
	"strings"

	"github.com/kubeletsvc/packer-plugin-kubelet/internal/base/pos"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/base/text"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/finding"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/judge"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/kubelet/flags"
)

// Verdict says whether kubeadm's flags reach kubelet, and Startup whether kubelet will accept what reaches it.
type (
	Verdict = judge.Verdict
	Startup = judge.Startup
)

// The values of the fields verdict and startup.
const (
	Wired     = judge.Wired
	NotWired  = judge.NotWired
	NotJudged = judge.NotJudged
	Unknown   = judge.Unknown

	Accepted     = judge.Accepted
	NoKnownFault = judge.NoKnownFault
	Refused      = judge.Refused
)

// Method is how a verdict was reached.
type Method string

// The methods.
const (
	Live    Method = "live"
	Static  Method = "static"
	Running Method = "running"
)

// The exit statuses.
const (
	ExitOK = iota
	ExitFailed
	ExitCouldNotRun
	ExitUnknown
)

// SchemaVersion changes only if a field of Result goes away or changes its meaning.
const SchemaVersion = 1

// Result is what every front reports. Its JSON names are a promise to users.
type Result struct {
	SchemaVersion int `json:"schema_version"`
	// Host is the host name, or the image's path.
	Host string `json:"host"`
	OS   string `json:"os"`
	// KubeletVersion is as in v1.34.3, or empty if kubelet does not show one.
	KubeletVersion string `json:"kubelet_version"`

	Changed         bool      `json:"changed"`
	RestartRequired bool      `json:"restart_required"`
	Verdict         Verdict   `json:"verdict,omitempty"` // empty after a removal
	Startup         Startup   `json:"startup,omitempty"`
	Method          Method    `json:"method,omitempty"`
	ServiceManager  string    `json:"service_manager,omitempty"`
	Kubelet         string    `json:"kubelet,omitempty"`
	FlagsFile       string    `json:"flags_file,omitempty"`
	Argv            []string  `json:"argv"`
	Findings        []Finding `json:"findings"`

	Joins        []Join     `json:"joins,omitempty"`
	Arguments    []Argument `json:"arguments,omitempty"`
	Drift        []Drift    `json:"drift,omitempty"`
	DroppedFlags []string   `json:"dropped_flags,omitempty"`
	Changes      []Change   `json:"changes,omitempty"`
	DryRun       bool       `json:"dry_run,omitempty"`
	Strict       bool       `json:"strict,omitempty"`
	RolledBack   bool       `json:"rolled_back,omitempty"`
	// Config has the fields that kubelet's files set to other than their defaults. It is nil if they are unknown.
	Config map[string]string `json:"config,omitzero"`
	// StartupNote says why a kubelet that can be run here did not validate the start, or that another did.
	StartupNote string `json:"startup_note,omitempty"`
	// Unchecked lists what could not be checked in an image, and would be in the booted guest.
	Unchecked []string `json:"unchecked,omitempty"`
	// NoImage marks a result of lint, whose Verdict and Startup are those of the sound image that it supposes.
	NoImage bool `json:"no_image,omitempty"`
	// Error says why the run could not be done.
	Error string `json:"error,omitempty"`
	// Handover is set only on the way from the agent to Packer or Ansible.
	Handover *Handover `json:"handover,omitempty"`
}

// Argument traces one argument of Argv.
type Argument struct {
	Value        string `json:"value"`
	File         string `json:"file,omitempty"`
	Line         int    `json:"line,omitempty"`
	OverriddenBy string `json:"overridden_by,omitempty"`
}

// Drift is one field in which a node differs from the expected configuration.
type Drift struct {
	Field        string `json:"field"`
	Expected     string `json:"expected"`
	Actual       string `json:"actual"`
	File         string `json:"file,omitempty"`
	Line         int    `json:"line,omitempty"`
	Flag         string `json:"flag,omitempty"` // that shadows the field
	NodeSpecific bool   `json:"node_specific,omitempty"`
	// Explanation says why the difference is no fault, if it is not.
	Explanation string `json:"explanation,omitempty"`
}

// Change is one thing that a run changed, or in a dry run would change.
type Change struct {
	Action string `json:"action"` // create, update or remove
	Kind   string `json:"kind"`
	Name   string `json:"name"`
	Before string `json:"before"`
	After  string `json:"after"`
	// IsLink marks a change of the kind "file" that makes or removes a symbolic link.
	IsLink bool `json:"is_link,omitempty"`
}

// Finding is a finding in words.
type Finding struct {
	Severity finding.Severity `json:"severity"`
	Code     finding.Code     `json:"code"`
	Message  string           `json:"message"`
	File     string           `json:"file"`
	Line     int              `json:"line"`
	Fix      string           `json:"fix"`
	// Subject is the flag, field, file, service or program that the fault is in, as ignore_findings takes it.
	Subject string `json:"subject,omitempty"`
	// Source is the line that is blamed. GeneratedFrom is the file from which a piped template was made.
	Source        string `json:"source,omitempty"`
	GeneratedFrom string `json:"generated_from,omitempty"`
	// Join names the join that the finding belongs to, if it belongs to one.
	Join string `json:"join,omitempty"`
	// JoinNumber is that join's place in Joins, counting from 1, because objects in different files can share a name.
	JoinNumber int `json:"join_number,omitempty"`
	// InTemplate means that File is one of kubeadm_config, and not a file of the image.
	InTemplate bool `json:"in_template,omitempty"`
	// StopsKubelet marks a fault that keeps kubelet from starting. If it is an error, the startup is refused.
	StopsKubelet bool `json:"-"`
}

// Origin is the place to blame.
func (f Finding) Origin() pos.Origin { return pos.Origin{File: f.File, Line: f.Line} }

// String is the finding on one line.
func (f Finding) String() string {
	where := ""
	if f.File != "" {
		where = " (" + f.Origin().String() + ")"
	}
	if f.Join != "" {
		where += " in " + f.Join
	}
	return text.Printable(fmt.Sprintf("%s%s: %s Fix: %s", f.Code, where, f.Message, f.Fix))
}

// Failure is the result of a run that could not be done.
func Failure(err error) Result { return FailureOf("", err) }

// FailureOf is Failure for a run whose host or image is known.
func FailureOf(host string, err error) Result {
	return Result{SchemaVersion: SchemaVersion, Host: host, Verdict: Unknown, Error: err.Error()}
}

// WithError adds to why the run could not be done, if there is an error.
func (r Result) WithError(err error) Result {
	if err != nil {
		r.Error = strings.TrimSpace(r.Error + "\n" + err.Error())
	}
	return r
}

// SetCommandLine fills in the command line, with the origin of each argument.
func (r *Result) SetCommandLine(kubelet string, args []flags.Word) {
	r.Kubelet = kubelet
	r.Argv = flags.Texts(args)
	r.Arguments = nil
	for _, word := range args {
		r.Arguments = append(r.Arguments, Argument{Value: word.Text, File: word.File, Line: word.Line})
	}
	for index, winner := range flags.Overrides(flags.Parse(r.Argv)) {
		r.Arguments[index].OverriddenBy = fmt.Sprintf("%s (%s)", winner, args[winner.Index].Origin)
	}
}

// With returns the findings of one severity.
func (r Result) With(severity finding.Severity) []Finding {
	return slices.DeleteFunc(slices.Clone(r.Findings), func(f Finding) bool { return f.Severity != severity })
}

// ExitStatus is the command's exit status. Anything but ExitOK fails a build or task.
func (r Result) ExitStatus() int {
	switch {
	case r.Error != "":
		return ExitCouldNotRun
	case r.Has(NotWired) || len(r.With(finding.Error)) > 0:
		return ExitFailed
	case r.Has(Unknown):
		return ExitUnknown
	case r.Strict && len(r.Findings) > 0:
		return ExitFailed
	}
	return ExitOK
}

// Has reports whether the machine, or one of its joins, has a verdict.
func (r Result) Has(verdict Verdict) bool {
	return r.Verdict == verdict || slices.ContainsFunc(r.Joins, func(join Join) bool { return join.Verdict == verdict })
}

// IsRefused reports whether kubelet will not start on the machine, or in one of its joins.
func (r Result) IsRefused() bool {
	return r.Startup == Refused || slices.ContainsFunc(r.Joins, func(join Join) bool { return join.Startup == Refused })
}
