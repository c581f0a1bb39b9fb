package check

import (
	"testing"

	"github.com/kubeletsvc/packer-plugin-kubelet/internal/kubelet/canary"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/report"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/start"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/target"
)

func TestJudgeLive(t *testing.T) {
	started := func(failure string, argv ...string) edit {
		return func(s *start.Snapshot) { s.Live = &canary.Trials{First: canary.Start{Argv: argv, Failure: failure}} }
	}
	delivered := func(s *start.Snapshot) { started("", wholeCanary(s)...)(s) }
	wrapper := func(own *canary.Start, mangled ...canary.Awkward) edit {
		return func(s *start.Snapshot) {
			isOpaque(s)
			s.Live.OfWrapper = true
			s.Live.Own = own
			s.Live.Mangled = mangled
		}
	}
	blocked := func(s *start.Snapshot) { s.Live = &canary.Trials{Blocked: "a policy forbids it"} }
	onWindows := func(s *start.Snapshot) { s.OS = target.Windows }
	meansAFlag := func(s *start.Snapshot) { s.FlagsFile.Meant = []string{"--v=2"} }
	runWiringCases(t, []wiringCase{
		{name: "the start confirms the definition", given: []edit{delivered}, verdict: report.Wired},
		{
			name:    "the start confirms a loss",
			given:   []edit{dropsTheCanary, started("", "--v=2")},
			verdict: report.NotWired,
			want:    []outcome{anError(report.FlagsLost, inDropIn)},
		},
		{
			name:    "the start loses what the definition passes on",
			given:   []edit{started("", "--v=2")},
			verdict: report.NotWired,
			want:    []outcome{anError(report.FlagsLost, inUnit)},
			says:    "was started with: --v=2.",
		},
		{
			name:    "the start delivers what the definition loses",
			given:   []edit{dropsTheCanary, delivered},
			verdict: report.Unknown,
			want:    []outcome{aWarning(report.ProbeInconclusive, inUnit)},
			says:    "the definition on disk says that they should not",
		},
		{
			name:    "the recorder is blocked",
			given:   []edit{blocked},
			verdict: report.Unknown,
			want:    []outcome{aWarning(report.ProbeInconclusive, inUnit)},
			says:    "learnt nothing: a policy forbids it.",
		},
		{
			name:    "the recorder is blocked, and the definition loses them",
			given:   []edit{dropsTheCanary, blocked},
			verdict: report.NotWired,
			want:    []outcome{anError(report.FlagsLost, inDropIn)},
		},
		{
			name:    "time runs out",
			given:   []edit{started("")},
			verdict: report.Unknown,
			want:    []outcome{aWarning(report.ProbeInconclusive, inUnit)},
			says:    "did not run /usr/bin/kubelet in time",
		},
		{
			name:    "the start fails",
			given:   []edit{started("a hook failed.")},
			verdict: report.NotWired,
			want:    []outcome{anError(report.StartFailed, inUnit)},
			says:    "failed to start: a hook failed.",
		},
		{
			name:    "the start fails for a known reason",
			given:   []edit{startsNothing, started("no")},
			verdict: report.NotWired,
			want:    []outcome{anError(report.ServiceBroken, inUnit)},
		},
		{
			name:    "nothing answers Windows",
			given:   []edit{onWindows, started("no answer", "--v=2")},
			verdict: report.NotWired,
			want:    []outcome{anError(report.SCMUnanswered, inUnit)},
		},
		{
			name:    "kubelet would answer Windows",
			given:   []edit{onWindows, started("no", "--windows-service")},
			verdict: report.NotWired,
			want:    []outcome{anError(report.StartFailed, inUnit)},
		},
		{
			name:    "the manager would kill kubelet after the recorder has run",
			given:   []edit{delivered, startsNothing, func(s *start.Snapshot) { s.Service.OnCanary.Killed = true }},
			verdict: report.NotWired,
			want:    []outcome{anError(report.ServiceBroken, inUnit)},
		},
		{name: "a wrapper delivers", given: []edit{delivered, wrapper(nil)}, verdict: report.Wired},
		{
			name:    "a wrapper drops the flags",
			given:   []edit{started("", "--v=2"), wrapper(nil)},
			verdict: report.NotWired,
			want:    []outcome{anError(report.FlagsLost, inDropIn)},
		},
		{
			name:    "a wrapper mangles spaces",
			given:   []edit{delivered, wrapper(nil, spaceValue)},
			verdict: report.Wired,
			want:    []outcome{aWarning(report.ValuesMangled, inDropIn)},
		},
		{
			name:    "a wrapper mangles a plain value",
			given:   []edit{delivered, wrapper(nil, plainValue)},
			verdict: report.NotWired,
			want:    []outcome{anError(report.ValuesMangled, inDropIn)},
		},
		{
			name:    "a wrapper delivers the node's own file",
			given:   []edit{kubeadmArgs("--v=2"), delivered, wrapper(&canary.Start{Argv: []string{"--v=2"}})},
			verdict: report.Wired,
		},
		{
			name:    "a wrapper fails on the node's own file",
			given:   []edit{delivered, wrapper(&canary.Start{Failure: "no"})},
			verdict: report.NotWired,
			want:    []outcome{anError(report.StartFailed, inUnit)},
		},
		{
			name:    "a wrapper loses a flag of the node's own file",
			given:   []edit{meansAFlag, delivered, wrapper(&canary.Start{Argv: []string{}})},
			verdict: report.NotWired,
			want:    []outcome{anError(report.FlagsFileMangled, inFlagsFile)},
		},
	})
}
