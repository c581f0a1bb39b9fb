package check

import (
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/kubeletsvc/packer-plugin-kubelet/internal/base/pos"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/kubelet/canary"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/kubelet/flags"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/report"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/service/trace"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/start"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/target"
)

// These are the places that a hand-built Snapshot's arguments come from.
var (
	inUnit      = pos.Origin{File: "/kubelet.service", Line: 4}
	inDropIn    = pos.Origin{File: "/later.conf", Line: 2}
	inFlagsFile = pos.Origin{File: target.FlagsFile, Line: 1}
)

// outcome is the part of a finding that users' scripts rely on.
type outcome struct {
	Severity report.Severity
	Code     report.Code
	At       pos.Origin
}

func anError(code report.Code, at pos.Origin) outcome  { return outcome{report.Error, code, at} }
func aWarning(code report.Code, at pos.Origin) outcome { return outcome{report.Warning, code, at} }

// assertOutcomes also requires a fix of every finding, and that their messages say the given words.
func assertOutcomes(t *testing.T, found []report.Finding, want []outcome, says string) {
	t.Helper()
	var got []outcome
	var messages string
	for _, finding := range found {
		got = append(got, outcome{finding.Severity, finding.Code, finding.Origin()})
		messages += finding.Message + "\n"
		assert.NotEmpty(t, finding.Fix, finding.Code)
	}
	assert.Equal(t, want, got)
	assert.Contains(t, messages, says)
}

// edit changes one thing about a sound Snapshot.
type edit func(s *start.Snapshot)

// soundSnapshot is a Linux image that has not joined, whose service delivers the flags file and nothing else.
func soundSnapshot(edits ...edit) *start.Snapshot {
	const program = "/usr/bin/kubelet"
	today := trace.Definition{
		Exists: true,
		Reach:  trace.Kubelet,
		Origin: inUnit,
		Cause:  report.FlagsLost.Errorf(inDropIn, "The variable is not used.").Fixf("Use it."),
	}
	s := &start.Snapshot{
		OS:        target.Linux,
		Service:   start.Service{Today: today, OnCanary: today, Canary: canary.New(), Kubelets: []string{program}},
		FlagsFile: start.FlagsFile{Origin: inFlagsFile},
		Command:   start.Command{Known: true},
		Kubelet:   start.Kubelet{Path: program, Asked: program, Version: "v1.34.3"},
	}
	s.Service.OnCanary.Args = flags.Words(inFlagsFile, wholeCanary(s)...)
	for _, apply := range edits {
		apply(s)
	}
	return s
}

// wholeCanary is what kubelet gets from a service that delivers everything.
func wholeCanary(s *start.Snapshot) []string {
	argv := slices.Clone(s.Service.Canary.Ordinary)
	for _, value := range s.Service.Canary.Awkward {
		argv = append(argv, value.Arg)
	}
	return argv
}

// argsAt adds arguments to the command line.
func argsAt(origin pos.Origin, args ...string) edit {
	return func(s *start.Snapshot) { s.Command.Args = append(s.Command.Args, flags.Words(origin, args...)...) }
}

func unitArgs(args ...string) edit { return argsAt(inUnit, args...) }

// kubeadmArgs puts arguments in the flags file, from where they arrive.
func kubeadmArgs(args ...string) edit {
	return func(s *start.Snapshot) {
		s.FlagsFile.Content = flags.Format(args...)
		s.FlagsFile.Meant = args
		argsAt(inFlagsFile, args...)(s)
	}
}

// laterArgs adds arguments that the service puts after the flags file's.
func laterArgs(args ...string) edit {
	return func(s *start.Snapshot) {
		s.Command.AfterFile = args
		argsAt(inDropIn, args...)(s)
	}
}

func runningWith(args ...string) edit {
	return func(s *start.Snapshot) { s.Process = &start.Process{PID: 7, Args: flags.Words(inUnit, args...)} }
}

func hasJoined(s *start.Snapshot)      { s.Joined = true }
func hasNewerFile(s *start.Snapshot)   { s.Process.NewerFile = inDropIn.File }
func hasHiddenArgs(s *start.Snapshot)  { s.Process.Args = nil }
func dropsTheCanary(s *start.Snapshot) { s.Service.OnCanary.Args = nil }

// snapshotCase is one Snapshot, and all that a check must find in it.
type snapshotCase struct {
	name  string
	given []edit
	want  []outcome
	says  string
}

func runSnapshotCases(t *testing.T, run func(*start.Snapshot) []report.Finding, cases []snapshotCase) {
	for _, c := range cases {
		t.Run(c.name, func(t *testing.T) { assertOutcomes(t, run(soundSnapshot(c.given...)), c.want, c.says) })
	}
}

// wiringCase is one Snapshot, and the whole of the verdict on it.
type wiringCase struct {
	name    string
	given   []edit
	verdict report.Verdict
	restart bool
	want    []outcome
	says    string
}

func runWiringCases(t *testing.T, cases []wiringCase) {
	for _, c := range cases {
		t.Run(c.name, func(t *testing.T) {
			wiring := JudgeWiring(soundSnapshot(c.given...))
			assert.Equal(t, c.verdict, wiring.Verdict)
			assert.Equal(t, c.restart, wiring.RestartRequired, "RestartRequired")
			assertOutcomes(t, wiring.Findings, c.want, c.says)
		})
	}
}
