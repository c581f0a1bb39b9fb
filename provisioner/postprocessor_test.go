package provisioner

import (
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/kubeletsvc/packer-plugin-kubelet/internal/base/testkit"
)

func TestThePostProcessorPicksTheOneDisk(t *testing.T) {
	folder := t.TempDir()
	testkit.Tree{"/disk": "QFI\xfb", "/disk-1": "KDMV", "/efivars.fd": "\x00\x00", "/sum": "abc"}.Write(t, folder)
	in := func(name string) string { return filepath.Join(folder, name) }

	disk, err := diskOf([]string{in("efivars.fd"), in("disk"), in("sum"), folder})
	require.NoError(t, err)
	assert.Equal(t, in("disk"), disk)
	_, err = diskOf([]string{in("disk"), in("disk-1")})
	assert.ErrorContains(t, err, "several disks")
	_, err = diskOf(nil)
	assert.ErrorContains(t, err, "no disk file")
}

func TestThePostProcessorRefusesBadOptionsAtOnce(t *testing.T) {
	err := new(PostProcessor).Configure(map[string]any{
		"extra_args": []any{"--v=2"}, "kubeadm_config": []any{"/no/such.yaml"}, "verify_method": "running", "root": "/",
	})
	for _, option := range []string{"extra_args:", "kubeadm_config:", "verify_method:", "root:"} {
		assert.ErrorContains(t, err, option)
	}
	assert.NoError(t, new(PostProcessor).Configure(map[string]any{"strict": true, "packer_build_name": "x"}))
}
