package judge_test

import (
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/kubeletsvc/packer-plugin-kubelet/internal/base/testkit"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/finding"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/judge"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/kubelet/canary"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/start"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/target"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/target/winsys"
)

func tried(trials canary.Trials) observer {
	return func(*start.Start) start.Evidence { return start.Evidence{Live: &trials} }
}

func startedWith(argv ...string) canary.Start { return canary.Start{Argv: append([]string{}, argv...)} }

// delivers is a probe whose first start got the whole canary, and then --port=1. It takes the rest from trials.
func delivers(trials canary.Trials) observer {
	return func(s *start.Start) start.Evidence {
		argv := slices.Clone(s.Service.Canary.Ordinary)
		for _, value := range s.Service.Canary.Tricky {
			if !trials.OfWrapper {
				argv = append(argv, value.Arg)
			}
		}
		trials.First = startedWith(append(argv, "--port=1")...)
		return start.Evidence{Live: &trials}
	}
}

func TestALiveProbeOfACommand(t *testing.T) {
	delivered := delivers(canary.Trials{})
	lost := tried(canary.Trials{First: startedWith("--v=2")})
	blocked := tried(canary.Trials{Blocked: "a policy forbids it"})
	failed := tried(canary.Trials{First: canary.Start{Failure: "a hook failed."}})
	judgeAll(t, []evidenceCase{
		{name: "it confirms the definition", seen: delivered},
		{
			name: "it confirms a loss", files: trees{losesTheFlags}, seen: lost,
			verdict: judge.NotWired, want: []string{"error flags-lost" + atDropIn},
		},
		{
			name: "it loses what the definition passes on", seen: lost,
			verdict: judge.NotWired, want: []string{"error flags-lost" + atUnit}, says: "was started with: --v=2.",
		},
		{
			name: "it delivers what the definition loses", files: trees{losesTheFlags}, seen: delivered,
			verdict: judge.Unknown, want: []string{"warning probe-inconclusive" + atDropIn}, says: "they should not",
		},
		{
			name: "the recorder is blocked", seen: blocked,
			verdict: judge.Unknown, want: []string{"warning probe-inconclusive" + atUnit}, says: "a policy forbids it.",
		},
		{
			name: "it is blocked, and the definition loses them", files: trees{losesTheFlags}, seen: blocked,
			verdict: judge.NotWired, want: []string{"error flags-lost" + atDropIn},
		},
		{
			name: "time runs out", seen: tried(canary.Trials{}),
			verdict: judge.Unknown, want: []string{"warning probe-inconclusive" + atUnit}, says: "/usr/bin/kubelet in time",
		},
		{
			name: "the start fails", seen: failed,
			verdict: judge.NotWired, want: []string{"error start-failed" + atUnit}, says: "failed to start: a hook failed.",
		},
		{
			name: "it fails for a known reason", files: trees{{dropIn: "[Service]\n\nEnvironmentFile=/gone"}}, seen: failed,
			verdict: judge.NotWired, want: []string{"error service-broken" + atDropIn},
		},
		{
			name: "the manager would kill kubelet later", files: trees{{dropIn: "[Service]\n\nType=forking"}}, seen: delivered,
			verdict: judge.NotWired, want: []string{"error service-broken" + atDropIn},
		},
	})
}

func TestALiveProbeOfAWrapper(t *testing.T) {
	mangles := func(label, arg string) observer {
		return delivers(canary.Trials{OfWrapper: true, Mangled: []canary.Tricky{{Label: label, Arg: arg}}})
	}
	onOwnFile := func(own canary.Start) observer { return delivers(canary.Trials{OfWrapper: true, Own: &own}) }
	drops := tried(canary.Trials{OfWrapper: true, First: startedWith("--v=2")})
	withOwnFile := trees{opaque, kubeadmArgs("--v=2")}
	const overwrites = "[Service]\nExecStartPre=/bin/sh -c 'echo A=1 >" + target.FlagsFile + "'\n"
	judgeAll(t, []evidenceCase{
		{name: "it delivers", files: trees{opaque}, seen: delivers(canary.Trials{OfWrapper: true})},
		{
			name: "it drops the flags", files: trees{opaque}, seen: drops,
			verdict: judge.NotWired, want: []string{"error flags-lost" + atDropIn},
		},
		{
			name: "a hook that overwrites them is blamed", files: trees{opaque, {unitFile + ".d/a.conf": overwrites}},
			seen: drops, verdict: judge.NotWired, want: []string{"error flags-lost " + unitFile + ".d/a.conf:2"},
		},
		{
			name: "it mangles spaces", files: trees{opaque}, seen: mangles("a quoted space", "--a=b c"),
			want: []string{"warning values-mangled" + atDropIn}, says: "a quoted space",
		},
		{
			name: "it mangles a plain value", files: trees{opaque}, seen: mangles("<", "--a=b<c"),
			verdict: judge.NotWired, want: []string{"error values-mangled" + atDropIn},
		},
		{name: "it delivers the machine's own file", files: withOwnFile, seen: onOwnFile(startedWith("--v=2"))},
		{
			name: "it fails on that file", files: trees{opaque}, seen: onOwnFile(canary.Start{Failure: "no"}),
			verdict: judge.NotWired, want: []string{"error start-failed" + atDropIn},
		},
		{
			name: "it loses a flag of that file", files: withOwnFile, seen: onOwnFile(startedWith()),
			verdict: judge.NotWired, want: []string{"error flags-file-mangled" + atFlagsFile},
		},
		{
			name: "what it adds is checked", files: withOwnFile, seen: onOwnFile(startedWith("--v=2", "--nope=1")),
			want: []string{"error flag-rejected" + atDropIn},
		},
		{
			name: "what it adds later overrides kubeadm's", files: trees{opaque, kubeadmArgs("--port=2")},
			seen: onOwnFile(startedWith("--port=2", "--port=1")), want: []string{"error flag-overridden" + atDropIn},
		},
	})
}

func TestAFailedStartOnWindows(t *testing.T) {
	rules := map[string]*finding.Rule{"--v=2": finding.SCMUnanswered, "--windows-service": finding.StartFailed}
	for flag, want := range rules {
		machine := target.Folder(target.Windows, t.TempDir()).Target
		testkit.Tree{"/c/k/kubelet.exe": testkit.WindowsProgram, "/c/k/wrapper.exe": testkit.WindowsProgram}.
			Write(t, machine.Root)
		services := winsys.NewMemory(nil)
		machine.Windows = services
		require.NoError(t, services.SetService(t.Context(), "kubelet", &winsys.Service{BinPath: `C:\k\wrapper.exe`}))

		failed := canary.Trials{OfWrapper: true, First: canary.Start{Argv: []string{flag}, Failure: "no answer"}}
		judged := judge.Start(build(t, start.Input{Target: machine}, tried(failed)))
		assert.Equal(t, judge.NotWired, judged.Verdict)
		assert.True(t, slices.ContainsFunc(judged.Findings, func(f finding.Finding) bool { return f.Rule == want }), flag)
	}
}
