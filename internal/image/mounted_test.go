package image

import (
	"io"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/kubeletsvc/packer-plugin-kubelet/internal/image/disk"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/image/linuxfs"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/target"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/testkit"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/tree"
)

func labelled(t *testing.T, label string, files testkit.Tree) *volume {
	root := t.TempDir()
	files.Write(t, root)
	return &volume{
		Volume:    linuxfs.Volume{Label: label, Files: tree.Folder(root)},
		partition: disk.Partition{SectionReader: io.NewSectionReader(nil, 0, 0), Number: 1},
	}
}

func mountedTarget(t *testing.T, volumes ...*volume) *target.Writable {
	files := &mounted{}
	w := linuxTarget(files, "disk")
	files.doubts = &w.Doubts
	require.NoError(t, files.mountAll(volumes[0], volumes))
	return w
}

func TestFilesAreWhereABootPutsThem(t *testing.T) {
	w := mountedTarget(t,
		labelled(t, "root", testkit.Tree{
			"/var/hidden": "", "/opt": testkit.Link("var/opt"), "/srv/kept": "root",
			"/etc/fstab": "/var/store/k /k none bind\r\n" + `LABEL=my\040data /var/lib/deep ext4` + "\n" +
				"LABEL=var /var ext4\nLABEL=opt /opt ext4\nLABEL=opt /srv ext4 noauto\ntmpfs /srv tmpfs\n",
		}),
		labelled(t, "var", testkit.Tree{"/store/k/file": "bound"}),
		labelled(t, "my data", testkit.Tree{"/file": "deep"}),
		labelled(t, "opt", testkit.Tree{"/file": "linked"}))
	for name, expected := range map[string]string{
		"/k/file": "bound", "/var/lib/deep/file": "deep", "/opt/file": "linked", "/srv/kept": "root",
	} {
		content, err := w.Files.ReadFile(name)
		require.NoError(t, err)
		assert.Equal(t, expected, string(content))
	}
	names, err := w.Files.Glob("/var/*")
	require.NoError(t, err)
	assert.Equal(t, []string{"/var/lib", "/var/opt", "/var/store"}, names)
	assert.Empty(t, w.Doubts)
	assert.NoError(t, w.Damage)
}

func TestAVolumeIsInDoubtOnlyOnceItIsRead(t *testing.T) {
	stale := labelled(t, "srv", testkit.Tree{"/file": ""})
	stale.WhyStale = "it is stale"
	w := mountedTarget(t, labelled(t, "root", testkit.Tree{"/etc/fstab": "LABEL=srv /srv\n/dev/sdb1 /data"}), stale)
	assert.True(t, w.Files.Exists("/data"))
	assert.Empty(t, w.Doubts)

	assert.True(t, w.Files.Exists("/srv/file"))
	assert.False(t, w.Files.Exists("/data/file"))
	require.Len(t, w.Doubts, 2)
	assert.False(t, w.Doubts[0].Unreadable)
	assert.True(t, w.Doubts[1].Unreadable)
	assert.Equal(t, "/data", w.Doubts[1].File)
}
