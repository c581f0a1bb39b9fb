package judge_test

import (
	"os"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/kubeletsvc/packer-plugin-kubelet/internal/base/process"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/base/testkit"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/judge"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/service/spec"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/start"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/target"
)

// later is after every file of a test was written.
var later = time.Now().Add(time.Hour)

func running(started time.Time, args ...string) observer {
	return func(*start.Start) start.Evidence {
		return start.Evidence{Running: &process.Process{PID: 7, Args: append([]string{}, args...), Started: started}}
	}
}

// runningWith is a kubelet that is newer than its files, and staleWith one that is older.
func runningWith(args ...string) observer { return running(later, args...) }
func staleWith(args ...string) observer   { return running(time.Time{}, args...) }

func unreadableProcess(*start.Start) start.Evidence {
	return start.Evidence{Running: &process.Process{PID: 7}}
}

const isStale = "warning process-stale " + target.FlagsFile

func TestARunningKubelet(t *testing.T) {
	flag := kubeadmArgs("--v=2")
	taint := kubeadmArgs("--register-with-taints=a=b:NoSchedule")
	redefined := func(s *start.Start) start.Evidence {
		return start.Evidence{Running: runningWith()(s).Running, Redefined: true}
	}
	brokenRuntime := testkit.Tree{
		"/usr/bin/containerd":         testkit.Program + "github.com/containerd/containerd/cmd/containerd",
		"/etc/containerd/config.toml": "version = 2\n[plugins.'io.containerd.grpc.v1.cri']\nsystemd_cgroup = true\n",
	}
	judgeAll(t, []evidenceCase{
		{name: "it has the flags", files: trees{flag}, seen: runningWith("--v=2")},
		{
			name: "of what it lacks, only a plain flag counts", seen: runningWith(),
			files:   trees{{target.FlagsFile: `KUBELET_KUBEADM_ARGS="--v=2 '--root-dir=/a b'"`}},
			verdict: judge.NotWired, restart: true, want: []string{"error process-lacks-flags" + atUnit}, says: "lacks --v=2.",
		},
		{
			name: "it cannot be read", seen: unreadableProcess,
			verdict: judge.Unknown, want: []string{"warning probe-inconclusive"}, says: "(PID 7)",
		},
		{
			name: "it is older than a file", files: trees{flag}, seen: staleWith(),
			restart: true, want: []string{isStale}, says: "It lacks --v=2.\nRestart kubelet.",
		},
		{
			name: "a restart would stop it", files: trees{flag, extraArgs("--nope=1")}, seen: staleWith(),
			restart: true, want: []string{isStale, "error flag-rejected" + atArgs}, says: "First correct",
		},
		{name: "this run has redefined it", seen: redefined, restart: true, want: []string{"warning process-stale"}},
		{
			name: "it shows that a wrapper drops a flag", files: trees{flag, opaque}, seen: runningWith(),
			verdict: judge.NotWired, want: []string{"warning wrapper-opaque" + atDropIn, "error process-lacks-flags" + atDropIn},
		},
		{
			name: "it cannot prove a wrapper right", files: trees{flag, opaque}, seen: runningWith("--v=2"),
			verdict: judge.Unknown, want: []string{"warning wrapper-opaque" + atDropIn},
		},
		{
			name: "what a wrapper gave it is checked", files: trees{opaque}, seen: runningWith("--nope=1"),
			verdict: judge.Unknown, want: []string{"warning wrapper-opaque" + atDropIn, "error flag-rejected" + atDropIn},
		},
		{name: "without a wrapper the definition is checked", seen: runningWith("--nope=1")},
		{
			name: "it cannot rescue baked-in flags", files: trees{flag, losesTheFlags}, seen: runningWith("--v=2"),
			verdict: judge.NotWired, want: []string{"error flags-lost" + atDropIn},
		},
		{
			name: "a known loss is not reported twice", files: trees{flag, losesTheFlags}, seen: runningWith(),
			verdict: judge.NotWired, want: []string{"error flags-lost" + atDropIn},
		},
		{
			name: "a node missed its taints", files: trees{joined, taint}, seen: staleWith(),
			restart: true, want: []string{isStale, "warning needs-reregistration" + atFlagsFile},
		},
		{
			name:  "a machine yet to join will get them",
			files: trees{taint}, seen: staleWith(), restart: true, want: []string{isStale},
		},
		{
			name:  "it shows that containerd works for now",
			files: trees{joined, brokenRuntime, extraArgs("--cgroup-driver=cgroupfs")},
			seen:  runningWith("--v=2"), want: []string{"warning runtime-config-broken /etc/containerd/config.toml:3"},
		},
	})
}

func TestAProcessIsHeldAgainstEachFileThatItStartsFrom(t *testing.T) {
	for name, isRead := range map[string]bool{
		target.FlagsFile: true, unitFile: true, target.ConfigFile: true, "/opt/wrapper": false,
	} {
		touched := func(s *start.Start) start.Evidence {
			require.NoError(t, os.Chtimes(s.Target.Root+name, time.Time{}, later.Add(time.Second)))
			return runningWith("--config="+target.ConfigFile, "--v=2")(s)
		}
		c := evidenceCase{name: name, files: trees{joined}, seen: touched, restart: isRead}
		if isRead {
			c.want = []string{"warning process-stale " + name}
		}
		judgeAll(t, []evidenceCase{c})
	}
}

func TestRequiredFlagsAndARunningKubelet(t *testing.T) {
	required := spec.Spec{RequireFlags: []string{"--v"}}
	defined := trees{extraArgs("--v=2"), kubeadmArgs()}
	judgeAll(t, []evidenceCase{
		{
			name: "it lacks the flag", options: required, files: defined, seen: runningWith("--port=1"),
			want: []string{"error required-flag-missing" + atUnit},
		},
		{name: "only it has the flag", options: required, seen: runningWith("--v=2")},
		{
			name: "a restart will bring the flag", options: required, files: defined, seen: staleWith("--port=1"),
			restart: true, want: []string{isStale},
		},
		{
			name: "it cannot be read", options: required, files: defined, seen: unreadableProcess,
			verdict: judge.Unknown, want: []string{"warning probe-inconclusive"},
		},
	})
}

func TestANodeWhoseKubeletIsDown(t *testing.T) {
	down := func(outage start.Outage) observer {
		return func(s *start.Start) start.Evidence {
			evidence := answers(accepted)(s)
			evidence.Outage = &outage
			return evidence
		}
	}
	isDown := []string{"error kubelet-down" + atUnit}
	judgeAll(t, []evidenceCase{
		{
			name: "a crash loop", files: trees{joined}, seen: down(start.Outage{Retrying: true, Complaint: "swap is on."}),
			startup: judge.Refused, want: isDown, says: "does not stay up. Its last complaint: swap is on.\n",
		},
		{
			name: "a failed service", files: trees{joined}, seen: down(start.Outage{Failed: true, Complaint: "swap is on"}),
			startup: judge.Refused, want: isDown, says: "is not running. Its last complaint: swap is on.\n",
		},
		{
			name: "an old complaint does not explain an orderly stop", files: trees{joined},
			seen: down(start.Outage{Complaint: "old"}), startup: judge.Accepted, want: isDown, says: "is not running.\n",
		},
		{
			name: "an install may be the repair", files: trees{joined}, seen: down(start.Outage{Retrying: true}),
			installing: true, want: []string{"warning kubelet-down" + atUnit},
		},
	})
}
