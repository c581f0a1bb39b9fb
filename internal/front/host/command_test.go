package host

import (
	"os"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/kubeletsvc/packer-plugin-kubelet/internal/base/testkit"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/engine"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/front/cli"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/report"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/target"
)

func run(args ...string) (status int, stdout, stderr string) {
	var out, errs strings.Builder
	status = cli.Program{Engine: Run}.Run(args, cli.Streams{In: os.Stdin, Out: &out, Err: &errs})
	return status, out.String(), errs.String()
}

func poolWith(name, arguments string) string {
	return "apiVersion: bootstrap.cluster.x-k8s.io/v1beta1\nkind: KubeadmConfig\nmetadata: {name: " + name + "}\n" +
		"spec: {joinConfiguration: {nodeRegistration: {kubeletExtraArgs: {" + arguments + "}}}}\n"
}

func TestTemplatesFromFilesFoldersAndStandardInput(t *testing.T) {
	dir := t.TempDir()
	t.Chdir(dir)
	testkit.Tree{
		"/image/usr/bin/kubelet":    testkit.Kubelet("v1.34.3"),
		"/image/usr/bin/systemctl":  "#!",
		"/image/usr/bin/kubeadm":    testkit.Kubelet("v1.34.3"),
		"/image/usr/bin/containerd": testkit.Program,
		"/my pool.yaml":             poolWith("a", "network-plugin: cni"),
		"/pools/b.yaml":             poolWith("b", "v: '2'"),
		"/piped":                    poolWith("c", "node-labels: pool=c"),
	}.Write(t, dir)
	status, _, _ := run("install", "--root=image", "--extra-args=--v=4", "--runtime-service=none")
	require.Zero(t, status)
	piped, err := os.Open("piped")
	require.NoError(t, err)
	defer func(original *os.File) { os.Stdin = original }(os.Stdin)
	os.Stdin = piped

	status, stdout, _ := run("verify", "--root=image", "--report-file=out.sarif",
		"--kubeadm-config", dir+"/my pool.yaml", "--kubeadm-config=pools", "--kubeadm-config", "-")
	assert.Equal(t, 1, status)
	assert.Contains(t, strings.Split(stdout, "\n")[0], "will not join as written: a b")
	assert.Contains(t, stdout, "  c  no known fault  labels: pool=c")

	content, err := os.ReadFile("out.sarif")
	require.NoError(t, err)
	sarif := strings.Join(strings.Fields(string(content)), "")
	assert.Contains(t, sarif, `"version":"2.1.0"`)
	assert.Contains(t, sarif, `{"artifactLocation":{"uri":"my%20pool.yaml"},"region":{"startLine":4}}`)
	assert.Regexp(t, `"uri":"pools/b.yaml"[^]]*],"message":{"text":"Intheimage,at/etc/default/kubelet:1:--v=4`, sarif)
}

func TestAVerifyOfAMachineWithoutKubeletPointsToLint(t *testing.T) {
	if target.ThisMachine().FindProgram("kubelet") != "" {
		t.Skip("this machine has a kubelet")
	}
	status, stdout, stderr := run("verify", "--verify-method=passive", "--kubeadm-config", poolWith("a", ""))
	assert.NotZero(t, status)
	assert.Contains(t, stdout+stderr, "run kubeletsvc lint")
}

func TestTheAgentSaysWhereTemplatesAreRead(t *testing.T) {
	var out strings.Builder
	args := []string{"verify", "--root", t.TempDir(), "--kubeadm-config=cluster.yaml"}
	status := cli.Program{Engine: engine.Run}.Run(args, cli.Streams{Out: &out, Err: &out})
	assert.Equal(t, report.ExitCouldNotRun, status)
	assert.Contains(t, out.String(), "kubeletsvc-agent does not read templates; use the full program")
}
