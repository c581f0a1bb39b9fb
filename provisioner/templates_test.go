package provisioner

import (
	"encoding/json"
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"

	packersdk "github.com/hashicorp/packer-plugin-sdk/packer"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/kubeletsvc/packer-plugin-kubelet/internal/base/testkit"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/report"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/target/profile"
)

const marker = "only-the-template-has-this"

// installWithTemplate runs the real agent on an image in a folder, with a template that gives kubelet these flags.
func installWithTemplate(t *testing.T, extraArgs string, options map[string]any) (dir string, result report.Result) {
	dir = t.TempDir()
	testkit.Tree{
		"/image/usr/bin/kubelet": testkit.Kubelet("v1.34.3"), "/image/usr/bin/kubeadm": testkit.Kubelet("v1.34.3"),
		"/image/usr/bin/containerd": testkit.Program, "/image/usr/bin/systemctl": testkit.Program,
		"/image/etc/systemd/system/containerd.service": "[Service]\nExecStart=/usr/bin/containerd\n",
		"/image/etc/sysctl.conf":                       "net.ipv4.ip_forward=1\n",
		"/templates/a.yaml": "apiVersion: kubeadm.k8s.io/v1beta3\nkind: JoinConfiguration\n" +
			"discovery: {file: {kubeConfigPath: 'https://example.com/" + marker + "'}}\n" +
			"nodeRegistration: {name: '{{ ds.name }}', kubeletExtraArgs: {" + extraArgs + "}}\n",
	}.Write(t, dir)
	p := NewInstall()
	require.NoError(t, p.Prepare(options, map[string]any{
		"guest_binary": "../bin/kubeletsvc-agent", "staging_directory": t.TempDir(), "use_sudo": false,
		"root": dir + "/image", "kubeadm_config": []any{"{{user `dir`}}/templates"},
		"report_file": dir + "/report.json", "profile_file": dir + "/out/node.profile",
		"packer_user_variables": map[string]string{"dir": dir},
	}))
	comm := &localShell{}
	err := p.Provision(t.Context(), &packersdk.BasicUi{Writer: io.Discard}, comm, map[string]any{"ConnType": "ssh"})

	reported, _ := os.ReadFile(dir + "/report.json")
	require.NoError(t, json.Unmarshal(reported, &result))
	require.Empty(t, result.Error)
	assert.Equal(t, result.ExitStatus() != report.ExitOK, err != nil)
	assert.Nil(t, result.Handover)
	assert.True(t, profile.Recognises(dir+"/out/node.profile"), "the profile is written whatever the verdict")
	assert.NoFileExists(t, dir+"/image/var/lib/kubeletsvc/journal.json")
	for _, upload := range comm.uploads {
		assert.False(t, strings.Contains(upload, marker) || strings.Contains(upload, dir+"/templates"))
	}
	return dir, result
}

func TestATemplateThatStaysHereCanMeetRequireFlags(t *testing.T) {
	dir, result := installWithTemplate(t, "max-pods: '50'", map[string]any{"require_flags": "--max-pods=50"})
	assert.Equal(t, report.ExitOK, result.ExitStatus(), result.Summary())
	assert.True(t, result.Changed)
	assert.Len(t, result.Joins, 1)
	assert.FileExists(t, dir+"/image/etc/systemd/system/kubelet.service")
}

func TestAJoinThatFailsUndoesTheInstall(t *testing.T) {
	dir, result := installWithTemplate(t, "network-plugin: cni", nil)
	require.Equal(t, report.ExitFailed, result.ExitStatus())
	assert.Equal(t, filepath.Join(dir, "templates/a.yaml"), result.Findings[0].File)
	assert.True(t, result.RolledBack)
	assert.False(t, result.Changed)
	assert.Empty(t, result.Changes)
	assert.NoFileExists(t, dir+"/image/etc/systemd/system/kubelet.service")
	assert.NoDirExists(t, dir+"/image/var")
}

func TestBadTemplatesAreRefusedBeforeTheBuild(t *testing.T) {
	for value, complaint := range map[string]string{
		"/gone.yaml":     "no such file",
		"token: hunter2": "has no KubeadmConfig",
	} {
		err := NewVerify().Prepare(map[string]any{"kubeadm_config": value})
		require.ErrorContains(t, err, complaint)
		assert.NotContains(t, err.Error(), "hunter2")
	}
}
