package image

import (
	"io"
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/kubeletsvc/packer-plugin-kubelet/internal/base/testkit"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/target"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/target/image/disk"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/target/image/format"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/target/image/linuxfs"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/target/image/watch"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/target/mounts"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/target/tree"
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
	w := watch.Image(target.Linux, files, "disk")
	files.blindSpots = &w.BlindSpots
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
	assert.Empty(t, w.BlindSpots)
	assert.NoError(t, w.Damage)
}

func TestAVolumeIsInBlindSpotOnlyOnceItIsRead(t *testing.T) {
	stale := labelled(t, "srv", testkit.Tree{"/file": ""})
	stale.WhyStale = "it is stale"
	w := mountedTarget(t, labelled(t, "root", testkit.Tree{"/etc/fstab": "LABEL=srv /srv\n/dev/sdb1 /data"}), stale)
	assert.True(t, w.Files.Exists("/data"))
	entries, err := mounts.Read(w.Files)
	require.NoError(t, err)
	_, isMounted := mounts.Holding(w.Files, entries, "/usr/bin/kubelet")
	assert.False(t, isMounted)
	assert.Empty(t, w.BlindSpots)

	assert.True(t, w.Files.Exists("/srv/file"))
	assert.False(t, w.Files.Exists("/data/file"))
	require.Len(t, w.BlindSpots, 2)
	assert.False(t, w.BlindSpots[0].Unreadable)
	assert.True(t, w.BlindSpots[1].Unreadable)
	assert.Equal(t, "/data", w.BlindSpots[1].File)
}

func TestMountUnitsAreFollowed(t *testing.T) {
	w := mountedTarget(t,
		labelled(t, "root", testkit.Tree{
			"/opt/file":                     "hidden",
			"/etc/systemd/system/opt.mount": "[Mount]\nWhat=/dev/disk/by-label/opt\nWhere=/opt\n",
			"/etc/systemd/system/local-fs.target.wants/opt.mount": testkit.Link("../opt.mount"),
		}),
		labelled(t, "opt", testkit.Tree{"/file": "shown"}))
	content, err := w.Files.ReadFile("/opt/file")
	require.NoError(t, err)
	assert.Equal(t, "shown", string(content))
}

func TestAnOptionalDataDiskIsInBlindSpotOnlyIfItHidesFiles(t *testing.T) {
	files := testkit.Tree{"/etc/fstab": "/dev/sdb /var/lib/kubelet ext4 nofail", "/var/lib/kubelet/.keep": ""}
	w := mountedTarget(t, labelled(t, "root", files))
	assert.False(t, w.Files.Exists("/var/lib/kubelet/config.yaml"))
	assert.Empty(t, w.BlindSpots)

	files["/var/lib/kubelet/config.yaml"] = ""
	w = mountedTarget(t, labelled(t, "root", files))
	assert.False(t, w.Files.Exists("/var/lib/kubelet/config.yaml"))
	assert.Len(t, w.BlindSpots, 1)
}

func TestTheFstabOfASeparateEtcIsFollowedToo(t *testing.T) {
	w := mountedTarget(t,
		labelled(t, "root", testkit.Tree{"/etc/fstab": "LABEL=etc /etc ext4", "/var/file": "hidden"}),
		labelled(t, "etc", testkit.Tree{"/fstab": "LABEL=etc /etc ext4\nLABEL=var /var ext4"}),
		labelled(t, "var", testkit.Tree{"/file": "shown"}))
	content, err := w.Files.ReadFile("/var/file")
	require.NoError(t, err)
	assert.Equal(t, "shown", string(content))
}

func TestAnEtcThatIsOutOfReachIsNotTakenToBeEmpty(t *testing.T) {
	folder := t.TempDir()
	require.NoError(t, os.Mkdir(filepath.Join(folder, "etc"), 0o755))
	unlisted := labelled(t, "root", nil)
	unlisted.Files = tree.Folder(folder)
	onAnotherDisk := labelled(t, "root", testkit.Tree{"/etc/fstab": "/dev/sdb1 /etc ext4"})
	for _, root := range []*volume{unlisted, onAnotherDisk} {
		w := mountedTarget(t, root, labelled(t, "etc", testkit.Tree{"/file": ""}))
		assert.False(t, w.Files.Exists("/etc/file"))
		require.Len(t, w.BlindSpots, 1)
		assert.Equal(t, "/etc", w.BlindSpots[0].File)
	}
}

func TestAnUnreadablePartitionMayBeTheSystemThatBoots(t *testing.T) {
	const rootSize = 100
	unreadable := func(kind format.Format, id string, size int64) *volume {
		partition := disk.Partition{SectionReader: io.NewSectionReader(nil, 0, size), Number: 2}
		return &volume{Volume: linuxfs.Volume{UUID: id}, partition: partition, format: kind, err: kind.Refusal()}
	}
	lvm := unreadable("LVM", "", 10*rootSize)
	twin := unreadable(format.Ext4, "b", rootSize)
	for _, c := range []struct {
		name, fstab   string
		other         *volume
		isInBlindSpot bool
	}{
		{"a rescue system beside LVM", "LABEL=root / ext4\nUUID=AB-CD /boot/efi vfat", lvm, true},
		{"a copy of a root that is on LVM", "/dev/vg/root / ext4", lvm, true},
		{"the spare one of a pair", "/dev/sdb1 /data ext4", twin, true},
		{"data on LVM", "/dev/vg/srv /srv ext4", lvm, false},
		{"data in a partition", "UUID=b /srv ext4", twin, false},
		{"a small partition", "", unreadable("Btrfs", "", rootSize-1), false},
		{"swap", "", unreadable(format.Swap, "", 10*rootSize), false},
	} {
		root := labelled(t, "root", testkit.Tree{"/etc/fstab": c.fstab})
		root.partition.SectionReader = io.NewSectionReader(nil, 0, rootSize)
		assert.Equal(t, c.isInBlindSpot, len(mountedTarget(t, root, c.other).BlindSpots) > 0, c.name)
	}
}
