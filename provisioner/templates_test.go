package provisioner

import (
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/kubeletsvc/packer-plugin-kubelet/internal/base/testkit"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/service/spec"
)

func TestTemplatesReachTheGuestUnderTheirOwnNames(t *testing.T) {
	const template = "apiVersion: kubeadm.k8s.io/v1beta4\nkind: JoinConfiguration\n" +
		"nodeRegistration: {name: '{{ ds.name }}'}\n"
	dir := t.TempDir()
	testkit.Tree{"/a.yaml": template}.Write(t, dir)
	legacy := map[string]any{
		"kubeadm_config":        []any{"{{user `dir`}}", template},
		"packer_user_variables": map[string]string{"dir": dir},
	}
	c, err := decode(spec.Verify, []any{legacy}, nil)
	require.NoError(t, err)
	inGuest, err := spec.Decode(spec.Verify, nil, c.guestOptions)
	require.NoError(t, err)
	sources, err := inGuest.KubeadmConfig.Load(nil)
	require.NoError(t, err)
	require.Len(t, sources, 2)
	assert.Equal(t, filepath.Join(dir, "a.yaml"), sources[0].Name)
	assert.Equal(t, template, string(sources[0].Content))
	assert.Contains(t, string(sources[1].Content), template)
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
