package engine

import (
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/kubeletsvc/packer-plugin-kubelet/internal/base/testkit"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/check"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/report"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/service/spec"
)

func pool(name, fields string) string {
	return "---\n{apiVersion: bootstrap.cluster.x-k8s.io/v1beta1, kind: KubeadmConfig, metadata: {name: " + name +
		"}, spec: {" + fields + "}}\n"
}

const (
	removedFlag = "{nodeRegistration: {kubeletExtraArgs: {network-plugin: cni}}}"
	windowsPool = "joinConfiguration: {nodeRegistration: {criSocket: 'npipe:////./pipe/containerd-containerd'}}"
)

// stockImage has what image-builder leaves, as far as kubelet's start goes.
func stockImage(t *testing.T, files testkit.Tree) image {
	i := linuxImage(t, testkit.Tree{
		"/usr/bin/kubeadm": kubeletOf("v1.34.3"), "/usr/bin/containerd": testkit.Program, "/etc/resolv.conf": "",
	})
	i.install(nil)
	files.Write(t, i.Root)
	return i
}

func joinFindings(result report.Result) []string {
	var lines []string
	for _, finding := range result.Findings {
		lines = append(lines, strings.TrimSpace(fmt.Sprint(finding.Severity, " ", finding.Code, " ", finding.Join)))
	}
	return lines
}

func TestJoinsAndTheImagesOwnFindings(t *testing.T) {
	const swapOff = "preKubeadmCommands: [swapoff -a]"
	swap := testkit.Tree{"/etc/fstab": "/dev/sda2 none swap sw 0 0\n"}
	needsFile := testkit.Tree{extraFile: "KUBELET_EXTRA_ARGS=--client-ca-file=/ca"}
	writesFile := "files: [{path: /ca, content: '-----BEGIN CERTIFICATE-----'}]"
	for _, c := range []struct {
		name, pools, headline string
		files                 testkit.Tree
		options               options
		want                  []string
		status                int
	}{
		{name: "two sound pools", pools: pool("a", "") + pool("b", ""), headline: "no known fault in 2 pools"},
		{
			name: "one of two fails", pools: pool("a", "") + pool("b", "joinConfiguration: "+removedFlag),
			want: []string{"error flag-rejected b"}, status: 1, headline: "will not join as written: b",
		},
		{
			name: "it is not picked", pools: pool("a", "") + pool("b", "joinConfiguration: "+removedFlag),
			options: options{"kubeadm_config_names": "a*"}, headline: "no known fault in 1 pool",
		},
		{
			name: "it is ignored", pools: pool("b", "joinConfiguration: "+removedFlag),
			options: options{"ignore_findings": "flag-rejected"}, headline: "will not join as written: b",
		},
		{
			name: "the image's fault is given once", pools: pool("a", "") + pool("b", ""),
			files: testkit.Tree{extraFile: "KUBELET_EXTRA_ARGS=--network-plugin=cni"},
			want:  []string{"error flag-rejected"}, status: 1,
		},
		{
			name: "no pool fills a gap", pools: pool("a", "") + pool("b", ""), files: swap,
			want: []string{"error swap-on"}, status: 1, headline: "will not join as written: a b",
		},
		{
			name: "one pool may", pools: pool("a", swapOff) + pool("b", ""), files: swap,
			want: []string{"error swap-on b", "warning swap-on"}, status: 1,
		},
		{
			name: "the pool allows swap", files: swap,
			pools: pool("a", "joinConfiguration: {nodeRegistration: {kubeletExtraArgs: {fail-swap-on: 'false'}}}"),
		},
		{name: "every pool fills it", pools: pool("a", writesFile), files: needsFile},
		{
			name:    "require_flags is held against each pool",
			pools:   pool("a", "joinConfiguration: {nodeRegistration: {kubeletExtraArgs: {v: '2'}}}") + pool("b", ""),
			options: options{"require_flags": "--v"}, want: []string{"error required-flag-missing b"}, status: 1,
		},
		{
			name: "a Windows pool", pools: pool("a", "") + pool("w", windowsPool),
			want: []string{"warning " + string(check.PoolLeftOut)},
		},
		{name: "no usable object", pools: "kind: Secret\n", status: 2, headline: "has no KubeadmConfig"},
	} {
		t.Run(c.name, func(t *testing.T) {
			i := stockImage(t, c.files)
			before := i.snapshot()
			values := options{"kubeadm_config": c.pools}
			for name, value := range c.options {
				values[name] = value
			}
			result := i.verify(values)
			assert.Equal(t, c.want, joinFindings(result), result.Text(false))
			assert.Equal(t, c.status, result.ExitStatus())
			assert.Contains(t, strings.Split(result.Text(false), "\n")[0], c.headline)
			assert.Equal(t, before, i.snapshot())
		})
	}
}

func TestImageWithoutKubeletIsUnknownIfTheTemplateBringsIt(t *testing.T) {
	i := linuxImage(t, testkit.Tree{"/usr/bin/systemctl": "#!"})
	result := i.verify(options{"kubeadm_config": pool("a", "files: [{path: /etc/extensions/kubernetes.raw}]")})
	assert.Equal(t, report.ExitUnknown, result.ExitStatus(), result.Text(false))
	assert.Equal(t, report.ExitFailed, i.verify(options{"kubeadm_config": pool("a", "")}).ExitStatus())
}

func TestControlPlaneIsJudgedAsFirstAndAsLaterMachine(t *testing.T) {
	for _, section := range []string{"initConfiguration", "joinConfiguration"} {
		object := "{apiVersion: controlplane.cluster.x-k8s.io/v1beta1, kind: KubeadmControlPlane, " +
			"metadata: {name: c}, spec: {kubeadmConfigSpec: {" + section + ": " + removedFlag + "}}}"
		result := stockImage(t, nil).verify(options{"kubeadm_config": object})
		assert.Equal(t, []string{"error flag-rejected c"}, joinFindings(result), section)
		require.Len(t, result.Joins, 1)
		join := result.Joins[0]
		assert.Equal(t, report.Refused, join.Startup)
		faulty := map[string]report.Node{"initConfiguration": join.Node, "joinConfiguration": *join.Later}[section]
		assert.Contains(t, faulty.Argv, "--network-plugin=cni")
		assert.Contains(t, result.Text(false), "Machines after the first:")
	}
}

func TestInstallKeepsTemplatesOutOfTheImage(t *testing.T) {
	i := linuxImage(t, testkit.Tree{"/usr/bin/containerd": testkit.Program})
	before := i.snapshot()
	failed := i.run(spec.Install, options{"kubeadm_config": pool("a", "joinConfiguration: "+removedFlag)}, false)
	assert.True(t, failed.RolledBack)
	assert.Equal(t, before, i.snapshot())

	result := i.install(options{"kubeadm_config": pool("a", "files: [{path: /etc/s, content: hunter2}]")})
	assert.Len(t, result.Joins, 1)
	assert.NotContains(t, fmt.Sprint(i.snapshot(), result), "hunter2")
}

func TestNSSMInAWindowsTemplate(t *testing.T) {
	const commands = ", postKubeadmCommands: [nssm set kubelet start SERVICE_AUTO_START]"
	values := options{"kubeadm_config": pool("w", windowsPool+commands)}
	i := windowsImage(t, nil)
	assert.Empty(t, joinFindings(i.install(values)))
	require.NoError(t, os.Remove(i.Root+"/c/k/nssm.exe"))
	assert.Equal(t, []string{"warning " + string(check.NSSMMissing) + " w"}, joinFindings(i.verify(values)))
}

// Some published templates do not suit kubelet 1.34: they name AWS's built-in provider, or a 1.25 control plane.
var trueErrors = regexp.MustCompile(`refuses --cloud-provider=aws\.|The control plane is v1\.25\.`)

func TestProvidersTemplatesFitAStockImage(t *testing.T) {
	folder := os.Getenv("KUBELETSVC_PROVIDERS")
	if folder == "" {
		t.Skip("left out: set KUBELETSVC_PROVIDERS to a folder with the providers' published templates")
	}
	windows := windowsImage(t, testkit.Tree{"/c/k/kubelet.exe": "MZ\x00v1.34.3\x00"})
	windows.install(nil)
	images := []image{stockImage(t, nil), windows}
	files := 0
	joins := 0
	require.NoError(t, filepath.WalkDir(folder, func(path string, _ fs.DirEntry, err error) error {
		content, _ := os.ReadFile(path)
		if filepath.Ext(path) != ".yaml" || !regexp.MustCompile(`(?m)^kind: Kubeadm`).Match(content) {
			return err
		}
		earlier := joins
		for _, i := range images {
			result := i.verify(options{"kubeadm_config": path})
			joins += len(result.Joins)
			assert.NotContains(t, fmt.Sprint(joinFindings(result)), report.FlagsFileMangled, path)
			for _, finding := range result.With(report.Error) {
				assert.Regexp(t, trueErrors, finding.String(), path)
			}
		}
		files++
		assert.Greater(t, joins, earlier, "%s is not read", path)
		return nil
	}))
	require.NotZero(t, files)
	t.Logf("%d joins in %d files", joins, files)
}
