package check

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/kubeletsvc/packer-plugin-kubelet/internal/base/pos"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/base/testkit"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/kubelet"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/kubelet/ask"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/report"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/start"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/target"
)

// apiVersionLine ends a machineCase's config where the rules judge the whole file.
const apiVersionLine = "\napiVersion: kubelet.config.k8s.io/v1beta1\n"

var inArgs = pos.Origin{File: "/etc/default/kubelet", Line: 1}

func TestRefusalsByTheRulesAlone(t *testing.T) {
	const tooLow = "imageGCHighThresholdPercent: 50"
	runMachineCases(t, refusals, []machineCase{
		{name: "a healthy image", args: "--max-pods=50"},
		{name: "a healthy node", joined: true, config: "maxPods: 50" + apiVersionLine},
		{name: "an unknown flag", args: "--max-pod=5", want: failsAt(report.FlagRejected, atArgs), says: "--max-pod"},
		{name: "an unknown flag of a newer kubelet", version: "v1.36.0", args: "--brand-new=1",
			want: warnsAt(report.FlagRejected, atArgs)},
		{name: "an unknown gate", args: "--feature-gates=Nope=true", want: failsAt(GateRejected, atArgs)},
		{name: "a field on a node", joined: true, config: tooLow + apiVersionLine,
			want: failsAt(ConfigRejected, atConfig)},
		{name: "a field that a join could make valid", args: "--config-dir=/d",
			files: testkit.Tree{"/d/a.conf": dropInHeader + tooLow}, want: warnsAt(ConfigRejected, "/d/a.conf:3")},
		{name: "1.29 with its switch for drop-ins", version: "v1.29.4",
			args: "--config-dir=/d\nKUBELET_CONFIG_DROPIN_DIR_ALPHA=on"},
		{name: "every fault", args: "--nope=1 --feature-gates=Nope=true",
			want: append(failsAt(report.FlagRejected, atArgs), failsAt(GateRejected, atArgs)...)},
		{name: "a stray word is left to the check of the syntax", args: "word"},
	})
}

func TestRefusalsWithTheRealKubeletsAnswer(t *testing.T) {
	accepted := ask.Answer{Verdict: ask.Accepted}
	nameless := ask.Answer{Verdict: ask.Refused, Complaint: "something new"}
	ofCgroups := ask.Answer{Verdict: ask.Refused, Complaint: "no cgroup v1", AboutMachine: true}
	about := func(flag string) ask.Answer {
		return ask.Answer{Verdict: ask.Refused, Complaint: "bad --" + flag, Flag: flag, Origin: inArgs}
	}
	const atCommand = "/etc/systemd/system/kubelet.service:4"
	const newer = "v1.36.0"
	for _, c := range []struct {
		answer ask.Answer
		machineCase
	}{
		{accepted, machineCase{name: "its yes beats our rules", args: "--brand-new=1"}},
		{accepted, machineCase{name: "but not those that it stops too early for", args: "--cloud-provider=aws",
			want: failsAt(report.FlagRejected, atArgs)}},
		{nameless, machineCase{name: "a refusal that no rule knows",
			want: failsAt(KubeletRefuses, atCommand), says: "It says: something new."}},
		{about("max-pods"), machineCase{name: "it is traced", args: "--max-pods=5",
			want: failsAt(KubeletRefuses, atArgs)}},
		{about("nope"), machineCase{name: "one that a rule knows is given once", args: "--nope=1",
			want: failsAt(report.FlagRejected, atArgs)}},
		{about("nope"), machineCase{name: "it confirms a doubt", version: newer, args: "--nope=1",
			want: failsAt(report.FlagRejected, atArgs)}},
		{about("max-pods"), machineCase{name: "it confirms no other doubt on its line", version: newer,
			args: "--brand-new=1 --max-pods=5",
			want: append(warnsAt(report.FlagRejected, atArgs), failsAt(KubeletRefuses, atArgs)...)}},
		{nameless, machineCase{name: "a new flag does not hide it", version: newer, args: "--brand-new=1",
			want: append(warnsAt(report.FlagRejected, atArgs), failsAt(KubeletRefuses, atCommand)...)}},
		{about("image-gc-high-threshold"), machineCase{name: "a join may yet make a value valid",
			args: "--image-gc-high-threshold=50", want: warnsAt(report.FlagRejected, atArgs)}},
		{about("feature-gates"), machineCase{name: "a join may yet turn off the gate that needs this one",
			version: "v1.35.0", args: "--feature-gates=UserNamespacesSupport=false", want: warnsAt(GateRejected, atArgs)}},
		{accepted, machineCase{name: "its yes says nothing about 1.29's switch for drop-ins", version: "v1.29.4",
			args: "--config-dir=/d", want: warnsAt(report.FlagRejected, atArgs)}},
		{ofCgroups, machineCase{name: "cgroup v1 has a finding of its own", version: newer, joined: true, booted: true,
			config: apiVersionLine, files: testkit.Tree{"/sys/fs/cgroup/memory/tasks": ""}}},
		{ofCgroups, machineCase{name: "cgroup v1 that only kubelet sees", version: newer, joined: true, booted: true,
			config: apiVersionLine, want: failsAt(KubeletRefuses, atCommand)}},
	} {
		withAnswer := func(s *start.Snapshot) []report.Finding {
			s.Kubelet.Answer = c.answer
			return refusals(s)
		}
		runMachineCases(t, withAnswer, []machineCase{c.machineCase})
	}
}

func TestRefusalsWhenKubeletIsAskedOnlyAboutNames(t *testing.T) {
	rejectingTheLast := func(s *start.Snapshot) []report.Finding {
		given := s.Command.Flags()
		s.Kubelet.Rejections = []kubelet.Rejection{{Flag: given[len(given)-1], Reason: "unknown flag"}}
		return refusals(s)
	}
	runMachineCases(t, rejectingTheLast, []machineCase{
		{name: "a flag that the rules doubt", version: "v1.36.0", args: "--nope=1",
			want: failsAt(report.FlagRejected, atArgs)},
		{name: "a flag that the rules pass", args: "--max-pods=5",
			want: failsAt(report.FlagRejected, atArgs), says: "unknown flag"},
	})
}

func TestARefusalOfKubeadmsFlagPointsToTheTemplate(t *testing.T) {
	image := machineCase{files: testkit.Tree{target.FlagsFile: "KUBELET_KUBEADM_ARGS=--nope=1"}}
	assert.Contains(t, refusals(image.snapshot(t))[0].Fix, "kubeletExtraArgs")
}
