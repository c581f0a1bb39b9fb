package judge_test

import (
	"context"
	"errors"
	"syscall"
	"testing"

	"github.com/kubeletsvc/packer-plugin-kubelet/internal/base/pos"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/base/testkit"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/judge"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/kubelet/ask"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/kubelet/kubeletconfig"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/start"
)

var accepted = ask.Answer{Verdict: ask.Accepted}

func answers(answer ask.Answer) observer {
	return func(*start.Start) start.Evidence {
		return start.Evidence{
			Run:      func(context.Context, string, ...string) (string, error) { return "", nil },
			Validate: func(context.Context, string, kubeletconfig.Sources) (ask.Answer, error) { return answer, nil },
		}
	}
}

// onlyPrints is a kubelet that cannot be asked to validate its start, and that ends every other run like this.
func onlyPrints(output string, err error) observer {
	return func(*start.Start) start.Evidence {
		return start.Evidence{
			Run: func(context.Context, string, ...string) (string, error) { return output, err },
			Validate: func(context.Context, string, kubeletconfig.Sources) (ask.Answer, error) {
				return ask.Answer{}, errors.ErrUnsupported
			},
		}
	}
}

func release(version string) testkit.Tree {
	return testkit.Tree{"/usr/bin/kubelet": testkit.Kubelet(version)}
}

func TestWhenKubeletAcceptsItsStart(t *testing.T) {
	yes := answers(accepted)
	judgeAll(t, []evidenceCase{
		{name: "a sound machine", seen: yes, startup: judge.Accepted},
		{name: "its yes beats our rules", files: trees{extraArgs("--brand-new=1")}, seen: yes, startup: judge.Accepted},
		{
			name: "but not those that it stops too early for", files: trees{kubeadmArgs("--cloud-provider=aws")}, seen: yes,
			startup: judge.Refused, want: []string{"error flag-rejected" + atFlagsFile},
		},
		{
			name: "nor 1.29's switch for drop-ins", seen: yes,
			files: trees{release("v1.29.4"), extraArgs("--config-dir=/opt --cgroup-driver=cgroupfs")},
			want:  []string{"warning flag-rejected" + atArgs},
		},
		{
			name: "an error that does not stop it", files: trees{kubeadmArgs("--v=2"), extraArgs("--v=3")}, seen: yes,
			startup: judge.Accepted, want: []string{"error flag-overridden" + atArgs},
		},
		{
			name: "a warning that may stop it", files: trees{{"/etc/fstab": "/dev/sda2 none swap sw"}}, seen: yes,
			startup: judge.NoKnownFault, want: []string{"warning swap-on /etc/fstab:1"},
		},
	})
}

func TestWhenKubeletRefusesItsStart(t *testing.T) {
	nameless := answers(ask.Answer{Verdict: ask.Refused, Complaint: "something new"})
	ofCgroups := answers(ask.Answer{Verdict: ask.Refused, Complaint: "no cgroup v1", AboutMachine: true})
	about := func(flag string) observer {
		at := pos.Origin{File: extraFile, Line: 1}
		return answers(ask.Answer{Verdict: ask.Refused, Complaint: "bad --" + flag, Flag: flag, Origin: at})
	}
	// Only for a kubelet newer than the tables is an unknown flag a mere warning.
	newer := release("v1.99.0")
	const isNewer = "warning kubelet-newer /usr/bin/kubelet"
	const rejected, unknownFlag = "error flag-rejected" + atArgs, "warning flag-rejected" + atArgs
	judgeAll(t, []evidenceCase{
		{
			name: "for a reason that no rule knows", seen: nameless,
			startup: judge.Refused, want: []string{"error kubelet-refuses" + atUnit}, says: "It says: something new.",
		},
		{
			name: "the flag is traced", files: trees{extraArgs("--max-pods=5")}, seen: about("max-pods"),
			want: []string{"error kubelet-refuses" + atArgs},
		},
		{
			name:  "a known reason is given once",
			files: trees{extraArgs("--nope=1")}, seen: about("nope"), want: []string{rejected},
		},
		{
			name:  "it confirms a warning",
			files: trees{newer, extraArgs("--nope=1")}, seen: about("nope"), want: []string{isNewer, rejected},
		},
		{
			name: "it confirms no other warning on its line", files: trees{newer, extraArgs("--brand-new=1 --max-pods=5")},
			seen: about("max-pods"), want: []string{isNewer, unknownFlag, "error kubelet-refuses" + atArgs},
		},
		{
			name: "a new flag does not hide it", files: trees{newer, extraArgs("--brand-new=1")}, seen: nameless,
			want: []string{isNewer, unknownFlag, "error kubelet-refuses" + atUnit},
		},
		{
			name: "a join may yet make a value valid", files: trees{extraArgs("--image-gc-high-threshold=50")},
			seen: about("image-gc-high-threshold"), want: []string{"warning flag-rejected" + atArgs},
		},
		{
			name:  "a join may yet turn off the gate that needs this one",
			files: trees{release("v1.35.0"), extraArgs("--feature-gates=UserNamespacesSupport=false")},
			seen:  about("feature-gates"), want: []string{"warning feature-gate-rejected" + atArgs},
		},
		{
			name:  "cgroup v1 has a finding of its own",
			files: trees{release("v1.36.0"), joined, {"/sys/fs/cgroup/memory/tasks": ""}},
			seen:  ofCgroups, want: []string{"error cgroup-v1 /sys/fs/cgroup"},
		},
		{
			name: "cgroup v1 that only kubelet sees", files: trees{release("v1.36.0"), joined}, seen: ofCgroups,
			want: []string{"error kubelet-refuses" + atUnit},
		},
	})
}

func TestWhenKubeletIsAskedOnlyAboutNames(t *testing.T) {
	failure := errors.New("exit status 1")
	judgeAll(t, []evidenceCase{
		{name: "it knows them all", seen: onlyPrints("Kubernetes v1.34.3", nil), startup: judge.NoKnownFault},
		{
			name: "a flag that our tables are too old for", files: trees{release("v1.36.0"), extraArgs("--nope=1")},
			seen: onlyPrints("unknown flag: --nope", failure), want: []string{"error flag-rejected" + atArgs},
		},
		{
			name: "a flag that our rules pass", files: trees{extraArgs("--max-pods=5")},
			seen: onlyPrints("unknown flag: --max-pods", failure),
			want: []string{"error flag-rejected" + atArgs}, says: "unknown flag",
		},
		{
			name: "it cannot be run", seen: onlyPrints("", syscall.ENOEXEC),
			want: []string{"error kubelet-missing /usr/bin/kubelet"}, says: "built for another processor",
		},
	})
}
