package check

import (
	"cmp"
	"fmt"
	"maps"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/kubeletsvc/packer-plugin-kubelet/internal/base/testkit"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/report"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/service/spec"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/service/systemd"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/start"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/target"
)

// machineCase is a healthy Linux image with some changes, and the findings that one check gives for it.
type machineCase struct {
	name string
	// args are added to kubelet's command line, at /etc/default/kubelet:1.
	args string
	// config is the body of kubeadm's config.yaml, from its line 2. The file exists only on a node.
	config string
	// hook is a command that runs before kubelet.
	hook           string
	version        string
	joined, booted bool
	// files are added to the image. A nil takes one away.
	files testkit.Tree
	// want has "severity code file:line" for each finding, and says has words from the first one's message.
	want []string
	says string
}

const (
	machinePEM        = "-----BEGIN CERTIFICATE-----\n"
	machineContainerd = "/usr/lib/systemd/system/containerd.service"
)

func (c machineCase) tree() testkit.Tree {
	service := "[Service]\nEnvironmentFile=-" + target.FlagsFile + "\nEnvironmentFile=/etc/default/kubelet\n" +
		"ExecStart=/usr/bin/kubelet --bootstrap-kubeconfig=" + target.BootstrapKubeconfig +
		" --kubeconfig=" + target.Kubeconfig + " --config=" + target.ConfigFile + " $KUBELET_KUBEADM_ARGS $ARGS\n"
	if c.hook != "" {
		service += "ExecStartPre=/bin/sh -c '" + c.hook + "'\n"
	}
	program := testkit.Kubelet(cmp.Or(c.version, "v1.34.3"))
	files := testkit.Tree{
		"/bin/sh":                             testkit.Program,
		"/usr/bin/kubelet":                    program,
		"/usr/bin/kubeadm":                    program,
		"/usr/bin/containerd":                 testkit.Program,
		"/etc/default/kubelet":                "ARGS=" + c.args,
		"/etc/systemd/system/kubelet.service": service,
		machineContainerd:                     "[Service]\nExecStart=/usr/bin/containerd\n",
	}
	if c.joined {
		files[target.Kubeconfig] = "kind: Config"
		files[target.FlagsFile] = "KUBELET_KUBEADM_ARGS=--v=2"
		files[target.ConfigFile] = "kind: KubeletConfiguration\n" + c.config
	}
	maps.Copy(files, c.files)
	maps.DeleteFunc(files, func(_ string, content any) bool { return content == nil })
	return files
}

func (c machineCase) snapshot(t *testing.T) *start.Snapshot {
	image := target.Folder(target.Linux, t.TempDir()).Target
	c.tree().Write(t, image.Root)
	options, err := spec.Defaults().Complete(image)
	require.NoError(t, err)
	s, err := start.Definition(image, systemd.Manager{}, options)
	require.NoError(t, err)
	image.Booted = c.booted
	s.Complete(t.Context(), image, start.Evidence{})
	require.True(t, s.Command.Known)
	return s
}

func runMachineCases(t *testing.T, check func(*start.Snapshot) []report.Finding, cases []machineCase) {
	for _, c := range cases {
		t.Run(c.name, func(t *testing.T) {
			findings := check(c.snapshot(t))
			require.Equal(t, c.want, machineSummary(findings), "%v", findings)
			for _, finding := range findings {
				assert.NotEmpty(t, finding.Fix)
			}
			if c.says != "" {
				assert.Contains(t, findings[0].Message, c.says)
			}
		})
	}
}

func machineSummary(findings []report.Finding) []string {
	var lines []string
	for _, finding := range findings {
		lines = append(lines, fmt.Sprint(finding.Severity, " ", finding.Code, " ", finding.Origin()))
	}
	return lines
}

func warnsAt(code report.Code, place string) []string {
	return []string{"warning " + string(code) + " " + place}
}

func failsAt(code report.Code, place string) []string {
	return []string{"error " + string(code) + " " + place}
}

const (
	atArgs   = "/etc/default/kubelet:1"
	atConfig = target.ConfigFile + ":2"
)
