package mounts

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/kubeletsvc/packer-plugin-kubelet/internal/base/pos"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/base/testkit"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/target/tree"
)

func TestRead(t *testing.T) {
	const units = "/etc/systemd/system/"
	root := t.TempDir()
	testkit.Tree{
		fstab: "# comment\r\nLABEL=root / ext4\r\n" + `LABEL=my\040data /data/ xfs users,exec,nofail 0 0` + "\n" +
			"/dev/sda2 /opt ext4\ntmpfs /tmp tmpfs\n/dev/sdc /later ext4 noauto\n/data/k /k none bind,noexec\n",
		units + "opt.mount":                          "[Mount]\nWhat=/dev/sdb\nWhere=/opt\n",
		units + "local-fs.target.requires/opt.mount": testkit.Link("../opt.mount"),
		units + "opt.mount.d/cis.conf":               "[Mount]\nOptions=noexec\n",
		"/lib/systemd/system/data.mount":             "[Mount]\nWhat=/dev/sdf\nWhere=/data\n",
		units + "local-fs.target.wants/data.mount":   testkit.Link("/lib/systemd/system/data.mount"),
		units + "disabled.mount":                     "[Mount]\nWhat=/dev/sdd\nWhere=/disabled\n",
		"/lib/systemd/system/masked.mount":           "[Mount]\nWhat=/dev/sde\nWhere=/masked\n",
		units + "masked.mount":                       testkit.Link("/dev/null"),
		units + "local-fs.target.wants/masked.mount": testkit.Link("/lib/systemd/system/masked.mount"),
	}.Write(t, root)
	entries, err := Read(tree.New(tree.Style{}, root))
	require.NoError(t, err)
	line := func(number int) pos.Origin { return pos.Origin{File: fstab, Line: number} }
	assert.Equal(t, []Entry{
		{Origin: line(3), Device: "LABEL=my data", Point: "/data", FileSystem: "xfs", IsOptional: true},
		{Origin: pos.Origin{File: units + "opt.mount"}, Device: "/dev/sdb", Point: "/opt", IsNoExec: true},
		{Origin: line(7), Device: "/data/k", Point: "/k", FileSystem: "none", IsBind: true, IsNoExec: true},
	}, entries)
}
