package check

import (
	"slices"
	"strings"
	"testing"

	"github.com/kubeletsvc/packer-plugin-kubelet/internal/kubelet/canary"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/kubelet/flags"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/report"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/service/trace"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/start"
)

var (
	spaceValue = canary.Awkward{Label: "a quoted space", Arg: "--a=b c"}
	plainValue = canary.Awkward{Label: "<", Arg: "--a=b<c"}
)

func startsNothing(s *start.Snapshot) {
	s.Service.OnCanary.Fail(report.ServiceBroken.Errorf(inUnit, "It is broken.").Fixf("Mend it."))
}

func isOpaque(s *start.Snapshot) {
	s.Service.Today.Reach = trace.Wrapper
	s.Service.OnCanary.Reach = trace.Wrapper
}

func TestJudgeDefinition(t *testing.T) {
	without := func(part string) edit {
		return func(s *start.Snapshot) {
			hasPart := func(word flags.Word) bool { return strings.Contains(word.Text, part) }
			s.Service.OnCanary.Args = slices.DeleteFunc(s.Service.OnCanary.Args, hasPart)
		}
	}
	scriptMangles := func(values ...canary.Awkward) edit {
		return func(s *start.Snapshot) {
			s.Service.OnCanary.Scripted = true
			s.Service.OnCanary.Args = flags.Words(inFlagsFile, s.Service.Canary.Ordinary...)
			s.Service.Mangled = values
		}
	}
	swallowed := func(s *start.Snapshot) {
		s.Service.OnCanary.Args = append(flags.Words(inUnit, "--node-ip"), s.Service.OnCanary.Args...)
	}
	failsToday := func(s *start.Snapshot) { s.Service.Today.Reach = trace.Nothing }
	doubtedToday := func(s *start.Snapshot) {
		s.Service.Today.Reach = trace.Wrapper
		s.Service.Today.Doubt = "an eval"
	}
	runWiringCases(t, []wiringCase{
		{name: "everything arrives", verdict: report.Wired},
		{
			name:    "nothing arrives",
			given:   []edit{dropsTheCanary},
			verdict: report.NotWired,
			want:    []outcome{anError(report.FlagsLost, inDropIn)},
		},
		{
			name:    "today's flags are baked in",
			given:   []edit{kubeadmArgs("--v=2"), dropsTheCanary},
			verdict: report.NotWired,
			want:    []outcome{anError(report.FlagsLost, inDropIn)},
		},
		{
			name:    "a command loses a plain value",
			given:   []edit{without("memory.available")},
			verdict: report.NotWired,
			want:    []outcome{anError(report.FlagsLost, inDropIn)},
		},
		{name: "a command loses only a backslash path", given: []edit{without(`C:\k`)}, verdict: report.Wired},
		{
			name:    "one ordinary flag is lost",
			given:   []edit{without("--register-with-taints")},
			verdict: report.NotWired,
			want:    []outcome{anError(report.FlagsLost, inDropIn)},
		},
		{
			name:    "a flag before them takes the first as its value",
			given:   []edit{swallowed},
			verdict: report.NotWired,
		},
		{
			name:    "nothing would start",
			given:   []edit{startsNothing},
			verdict: report.NotWired,
			want:    []outcome{anError(report.ServiceBroken, inUnit)},
		},
		{name: "nothing would start on today's file", given: []edit{failsToday}, verdict: report.NotWired},
		{
			name:    "a wrapper",
			given:   []edit{isOpaque},
			verdict: report.Unknown,
			want:    []outcome{aWarning(report.WrapperOpaque, inUnit)},
			says:    "depends on a script or a program,",
		},
		{
			name:    "a doubt that only today's file raises",
			given:   []edit{doubtedToday},
			verdict: report.Unknown,
			want:    []outcome{aWarning(report.WrapperOpaque, inUnit)},
			says:    "depends on an eval,",
		},
		{name: "a script that mangles nothing", given: []edit{scriptMangles()}, verdict: report.Wired},
		{
			name:    "a script that mangles spaces",
			given:   []edit{scriptMangles(spaceValue)},
			verdict: report.Wired,
			want:    []outcome{aWarning(report.ValuesMangled, inDropIn)},
			says:    "values with: a quoted space.",
		},
		{
			name:    "a script that mangles a plain value too",
			given:   []edit{scriptMangles(spaceValue, plainValue)},
			verdict: report.NotWired,
			want:    []outcome{anError(report.ValuesMangled, inDropIn)},
			says:    "values with: a quoted space, <.",
		},
	})
}
