package provisioner

import (
	"os"
	"path/filepath"
	"testing"

	packersdk "github.com/hashicorp/packer-plugin-sdk/packer"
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
	testkit.Tree{"/split.vmdk": "# Disk DescriptorFile\nRW 8 SPARSE \"disk-1\"\n"}.Write(t, folder)
	disk, err = diskOf([]string{in("disk-1"), in("split.vmdk")})
	require.NoError(t, err)
	assert.Equal(t, in("split.vmdk"), disk)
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

func TestOnlyTheBuildersArtifactIsProtectedAndItsStateStillShows(t *testing.T) {
	for maker, isDestroyed := range map[string]bool{"transcend.qemu": false, "packer.post-processor.compress": true} {
		made := &packersdk.MockArtifact{BuilderIdValue: maker, StateValues: map[string]any{"diskName": "node"}}
		artifact, err := asClient(made)
		require.NoError(t, err)
		require.NoError(t, protectFromDestroy(artifact))
		assert.Equal(t, "node", artifact.State("diskName"))
		assert.Equal(t, maker, artifact.BuilderId())
		require.NoError(t, artifact.Destroy())
		assert.Equal(t, isDestroyed, made.DestroyCalled, maker)
	}
}

func TestARescuedDiskOutlivesTheOutputFolder(t *testing.T) {
	t.Chdir(t.TempDir())
	testkit.Tree{
		"/out/vm/disk.vmdk": "descriptor", "/out/vm/pieces/1": "data", "/out/vm/node.ova": "ova", "/elsewhere": "",
	}.Write(t, ".")
	where := rescue([]string{"out/vm/disk.vmdk", "out/vm/pieces/1", "out/vm"}, "out/vm/node.ova", "elsewhere", "")
	require.NoError(t, os.RemoveAll("out"))

	kept, err := filepath.Glob("kubeletsvc-kept-*")
	require.NoError(t, err)
	require.Len(t, kept, 1)
	assert.Contains(t, where, kept[0])
	for _, name := range []string{"disk.vmdk", "pieces/1", "node.ova"} {
		assert.FileExists(t, filepath.Join(kept[0], name))
	}
	assert.NoFileExists(t, filepath.Join(kept[0], "elsewhere"))
	assert.Empty(t, rescue(nil), "a cloud builder leaves no file")
}
