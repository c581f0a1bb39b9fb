package check

import (
	"testing"

	"github.com/kubeletsvc/packer-plugin-kubelet/internal/base/pos"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/report"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/start"
)

func TestJudgeProcess(t *testing.T) {
	newerFile := pos.Origin{File: inDropIn.File}
	redefined := func(s *start.Snapshot) { s.Process.Redefined = true }
	runWiringCases(t, []wiringCase{
		{
			name:    "it has the flags",
			given:   []edit{kubeadmArgs("--v=2"), runningWith("--v=2")},
			verdict: report.Wired,
		},
		{
			name:    "it lacks only a value with a space",
			given:   []edit{kubeadmArgs("--root-dir=/a b"), runningWith()},
			verdict: report.Wired,
		},
		{
			name:    "it cannot be read",
			given:   []edit{runningWith(), hasHiddenArgs},
			verdict: report.Unknown,
			want:    []outcome{aWarning(report.ProbeInconclusive, pos.Origin{})},
			says:    "(PID 7)",
		},
		{
			name:    "it is older than a file",
			given:   []edit{kubeadmArgs("--v=2"), runningWith(), hasNewerFile},
			verdict: report.Wired,
			restart: true,
			want:    []outcome{aWarning(report.ProcessStale, newerFile)},
			says:    "It lacks --v=2.",
		},
		{
			name:    "this run has redefined it",
			given:   []edit{runningWith(), redefined},
			verdict: report.Wired,
			restart: true,
			want:    []outcome{aWarning(report.ProcessStale, pos.Origin{})},
		},
		{
			name:    "it is newer, and still lacks a flag",
			given:   []edit{kubeadmArgs("--v=2"), runningWith()},
			verdict: report.NotWired,
			restart: true,
			want:    []outcome{anError(report.ProcessLacksFlags, inUnit)},
			says:    "yet lacks --v=2.",
		},
		{
			name:    "it shows that a wrapper drops a flag",
			given:   []edit{kubeadmArgs("--v=2"), isOpaque, runningWith()},
			verdict: report.NotWired,
			want:    []outcome{aWarning(report.WrapperOpaque, inUnit), anError(report.ProcessLacksFlags, inUnit)},
		},
		{
			name:    "it cannot prove a wrapper right",
			given:   []edit{kubeadmArgs("--v=2"), isOpaque, runningWith("--v=2")},
			verdict: report.Unknown,
			want:    []outcome{aWarning(report.WrapperOpaque, inUnit)},
		},
		{
			name:    "it cannot rescue baked-in flags",
			given:   []edit{kubeadmArgs("--v=2"), dropsTheCanary, runningWith("--v=2")},
			verdict: report.NotWired,
			want:    []outcome{anError(report.FlagsLost, inDropIn)},
		},
		{
			name:    "a known loss is not reported twice",
			given:   []edit{kubeadmArgs("--v=2"), dropsTheCanary, runningWith()},
			verdict: report.NotWired,
			want:    []outcome{anError(report.FlagsLost, inDropIn)},
		},
		{
			name: "a joined node missed its taints",
			given: []edit{
				kubeadmArgs("--register-with-taints=a=b:NoSchedule"),
				runningWith(),
				hasNewerFile, hasJoined,
			},
			verdict: report.Wired,
			restart: true,
			want: []outcome{
				aWarning(report.ProcessStale, newerFile),
				aWarning(report.NeedsReregistration, inFlagsFile),
			},
		},
		{
			name:    "a machine that has not joined will get its taints",
			given:   []edit{kubeadmArgs("--register-with-taints=a=b:NoSchedule"), runningWith(), hasNewerFile},
			verdict: report.Wired,
			restart: true,
			want:    []outcome{aWarning(report.ProcessStale, newerFile)},
		},
	})
}
