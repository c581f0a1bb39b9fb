package judge_test

import (
	"cmp"
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/kubeletsvc/packer-plugin-kubelet/internal/base/testkit"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/judge"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/kubelet/flags"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/report"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/service/registry"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/service/spec"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/start"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/target"
)

// The tests of this package give a small machine the evidence that only a booted one has: a live probe's trials, a
// running kubelet, an outage, or the real kubelet's answer. Fixtures cover all that files alone show.

const (
	unitFile  = "/etc/systemd/system/kubelet.service"
	dropIn    = unitFile + ".d/20-local.conf"
	extraFile = "/etc/default/kubelet"

	atUnit      = " " + unitFile + ":5"
	atDropIn    = " " + dropIn + ":3"
	atArgs      = " " + extraFile + ":1"
	atFlagsFile = " " + target.FlagsFile + ":1"

	configHeader = "apiVersion: kubelet.config.k8s.io/v1beta1\nkind: KubeletConfiguration\n"
)

var (
	soundMachine = testkit.Tree{
		unitFile: "[Service]\nRestart=always\nEnvironmentFile=-" + target.FlagsFile + "\nEnvironmentFile=-" + extraFile +
			"\nExecStart=/usr/bin/kubelet --config=" + target.ConfigFile + " $KUBELET_KUBEADM_ARGS $KUBELET_EXTRA_ARGS\n",
		"/etc/systemd/system/multi-user.target.wants/kubelet.service": testkit.Link(unitFile),

		"/usr/bin/kubelet":    testkit.Kubelet("v1.34.3"),
		"/usr/bin/kubeadm":    testkit.Program,
		"/usr/bin/containerd": testkit.Program,
		"/bin/sh":             testkit.Program,
		"/opt/wrapper":        testkit.Program,
		"/etc/resolv.conf":    "",
	}
	joined = testkit.Tree{
		target.Kubeconfig: "kind: Config", target.ConfigFile: configHeader, target.FlagsFile: "KUBELET_KUBEADM_ARGS=--v=2",
	}

	losesTheFlags = command("/usr/bin/kubelet --v=2")
	// opaque runs a compiled program, which only a live probe can see through.
	opaque = command("/opt/wrapper")
)

func command(line string) testkit.Tree {
	return testkit.Tree{dropIn: "[Service]\nExecStart=\nExecStart=" + line}
}

func kubeadmArgs(args ...string) testkit.Tree {
	return testkit.Tree{target.FlagsFile: string(flags.Format(args...))}
}

func extraArgs(args string) testkit.Tree {
	return testkit.Tree{extraFile: "KUBELET_EXTRA_ARGS=" + args}
}

type trees = []testkit.Tree

// observer returns the evidence for a start whose service has been read.
type observer = func(*start.Start) start.Evidence

// evidenceCase is a sound machine with some changes, what was seen on it, and the judgement.
type evidenceCase struct {
	name       string
	files      trees
	seen       observer
	options    spec.Spec
	installing bool

	// verdict is wired unless it is set, and startup is compared only if it is set.
	verdict judge.Verdict
	startup judge.Startup
	restart bool
	// want has "severity code file:line" for each finding, and says has words from their messages or fixes.
	want []string
	says string
}

func (c evidenceCase) build(t *testing.T) *start.Start {
	machine := target.Folder(target.Linux, t.TempDir()).Target
	for _, files := range append(trees{soundMachine}, c.files...) {
		files.Write(t, machine.Root)
	}
	machine.Booted = true
	return build(t, start.Input{Target: machine, Options: c.options, Installing: c.installing}, c.seen)
}

func build(t *testing.T, in start.Input, seen observer) *start.Start {
	var err error
	in.Options, err = in.Options.Complete(in.Target)
	require.NoError(t, err)
	in.Manager, err = registry.Choose(in.Target, spec.Defaults().ServiceManager)
	require.NoError(t, err)
	in.Observe = func(s *start.Start) (start.Evidence, error) { return seen(s), nil }
	s, err := start.Build(t.Context(), in)
	require.NoError(t, err)
	return s
}

func (c evidenceCase) assertJudged(t *testing.T, s *start.Start) {
	judged := judge.Start(s)
	var result report.Result
	result.SetJudgement(judged)
	var got []string
	var words string
	for _, found := range result.Findings {
		got = append(got, strings.TrimSpace(fmt.Sprint(found.Severity, " ", found.Code, " ", found.Origin())))
		words += found.Message + "\n" + found.Fix + "\n"
		assert.NotEmpty(t, found.Fix)
	}
	assert.ElementsMatch(t, c.want, got, words)
	assert.Contains(t, words, c.says)
	assert.Equal(t, cmp.Or(c.verdict, judge.Wired), judged.Verdict)
	assert.Equal(t, cmp.Or(c.startup, judged.Startup), judged.Startup)
	assert.Equal(t, c.restart, judged.RestartRequired, "whether a restart is required")
}

func judgeAll(t *testing.T, cases []evidenceCase) {
	for _, c := range cases {
		t.Run(c.name, func(t *testing.T) { c.assertJudged(t, c.build(t)) })
	}
}
