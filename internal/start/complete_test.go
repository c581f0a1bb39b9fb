package start

import (
	"os"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/kubeletsvc/packer-plugin-kubelet/internal/base/pos"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/base/testkit"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/kubelet"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/kubelet/canary"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/kubelet/flags"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/service/spec"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/target"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/target/process"
)

const maxPodsFile = "KUBELET_KUBEADM_ARGS=--max-pods=5\n"

func TestTheNextCommandComesFromTheBestEvidence(t *testing.T) {
	kubeadms := flags.Word{Text: "--max-pods=5", Origin: pos.Origin{File: target.FlagsFile, Line: 1}}
	observed := flags.Word{Text: "--v=9", Origin: unitCommand, Computed: true}
	running := &process.Process{PID: 7, Args: []string{"--v=9", "--max-pods=5"}}
	for _, c := range []struct {
		name, unit string
		probed     bool
		own        *canary.Start
		running    *process.Process
		want       Command
	}{
		{
			name: "a definition, and not the process", unit: passingUnit, running: running,
			want: Command{
				Known:     true,
				Args:      []flags.Word{{Text: "--v=1", Origin: unitCommand}, kubeadms, {Text: "--port=1", Origin: unitCommand}},
				AfterFile: []string{"--port=1"},
			},
		},
		{name: "a wrapper hides it", unit: opaqueUnit},
		{name: "a wrapper's process that cannot be read", unit: opaqueUnit, running: &process.Process{PID: 7}},
		{
			name: "a wrapper's process", unit: opaqueUnit, running: running,
			want: Command{Known: true, Args: []flags.Word{observed, kubeadms}},
		},
		{
			name: "a wrapper's start on the canary", unit: opaqueUnit, probed: true,
			want: Command{Known: true, Args: []flags.Word{observed}, AfterFile: []string{"--v=9"}},
		},
		{
			name: "a wrapper's start on the node's own file", unit: opaqueUnit, probed: true,
			own:  &canary.Start{Argv: []string{"--max-pods=5", "--v=9"}},
			want: Command{Known: true, Args: []flags.Word{kubeadms, observed}, AfterFile: []string{"--v=9"}},
		},
	} {
		t.Run(c.name, func(t *testing.T) {
			s, image := definitionOf(t, testkit.Tree{unitPath: c.unit, target.FlagsFile: maxPodsFile}, spec.Spec{})
			evidence := Evidence{Running: c.running}
			if c.probed {
				first := canary.Start{Argv: slices.Concat(s.Service.Canary.Ordinary, []string{"--v=9"})}
				evidence.Live = &canary.Trials{First: first, OfWrapper: true, Own: c.own}
			}
			s.Complete(t.Context(), image, evidence)
			assert.Equal(t, c.want, s.Command)
		})
	}
}

func TestAProcessIsHeldAgainstEachFileThatItStartsFrom(t *testing.T) {
	started := time.Now().Add(time.Hour)
	for _, c := range []struct{ name, touched, want string }{
		{"the flags file", target.FlagsFile, target.FlagsFile},
		{"the unit", unitPath, unitPath},
		{"the configuration", "/config.yaml", "/config.yaml"},
		{"a file that it does not read", "/opt/wrapper", ""},
	} {
		t.Run(c.name, func(t *testing.T) {
			s, image := definitionOf(t, testkit.Tree{target.FlagsFile: maxPodsFile, "/config.yaml": "maxPods: 5"}, spec.Spec{})
			require.NoError(t, os.Chtimes(image.Root+c.touched, time.Time{}, started.Add(time.Second)))
			running := &process.Process{PID: 7, Args: []string{"--config=/config.yaml"}, Started: started}
			s.Complete(t.Context(), image, Evidence{Running: running})
			assert.Equal(t, c.want, s.Process.NewerFile)
		})
	}
}

func TestAConfigDirIsMissingUnlessAHookMakesIt(t *testing.T) {
	const unit = unitStart + kubeletPath + " --config-dir=/etc/node.d\n"
	for _, c := range []struct {
		name  string
		files testkit.Tree
		want  string
	}{
		{"nothing makes it", testkit.Tree{unitPath: unit}, "/etc/node.d"},
		{"it exists", testkit.Tree{unitPath: unit, "/etc/node.d/README": ""}, ""},
		{"a hook names it", testkit.Tree{unitPath: unit + "ExecStartPre=/opt/wrapper /etc/node.d\n"}, ""},
	} {
		t.Run(c.name, func(t *testing.T) {
			s, image := definitionOf(t, c.files, spec.Spec{})
			s.Complete(t.Context(), image, Evidence{})
			assert.Equal(t, c.want, s.Config.MissingDir)
		})
	}
}

func TestWhichKubeletIsAsked(t *testing.T) {
	files := testkit.Tree{
		"/opt/old":    testkit.Kubelet("v1.30.1"),
		"/opt/link":   testkit.Link(kubeletPath),
		"/opt/script": "#!/bin/sh\n# v1.31.0\n",
	}
	for _, c := range []struct {
		name, option, asked string
		version             kubelet.Version
	}{
		{"the service's", "", kubeletPath, "v1.34.3"},
		{"the service's under another name", "/opt/link", kubeletPath, "v1.34.3"},
		{"the one that kubelet_path names", "/opt/old", "/opt/old", "v1.30.1"},
		{"a script is not trusted to answer", "/opt/script", "", ""},
		{"none", "/opt/gone", "", ""},
	} {
		t.Run(c.name, func(t *testing.T) {
			s, image := definitionOf(t, files, spec.Spec{KubeletPath: c.option})
			s.Complete(t.Context(), image, Evidence{})
			assert.Equal(t, kubeletPath, s.Kubelet.Path)
			assert.Equal(t, c.asked, s.Kubelet.Asked)
			assert.Equal(t, c.version, s.Kubelet.Version)
		})
	}
}
