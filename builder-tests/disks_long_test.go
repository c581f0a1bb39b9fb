//go:build long

package buildertests

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/kubeletsvc/packer-plugin-kubelet/builder-tests/lab"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/base/testkit"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/report"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/target/image/linuxfs"
)

func TestRandomDamageToAWindowsDisk(t *testing.T) {
	t.Parallel()
	lab.Require(t)
	root := t.TempDir()
	testkit.Tree{
		"/Windows/System32/config/SYSTEM": lab.SystemHive(t, driveServices),
		"/k/kubelet.exe":                  testkit.WindowsProgram + testkit.Kubelet("v1.34.3"),
	}.Write(t, root)
	for name, image := range map[string]string{"NTFS": lab.NTFS(t, root, 8), "hive": lab.Tar(t, root)} {
		require.Equal(t, report.NotWired, verifyImage(t, image).Verdict)
		t.Run(name, func(t *testing.T) { damageAtRandom(t, image, false) })
	}
}

func TestAWindowsHostReadsLinuxImages(t *testing.T) {
	t.Parallel()
	g := lab.NewWindows(t)
	root := unwiredFolder(t)
	expected := verifyImage(t, root)
	for name, image := range map[string]string{
		"ext4": lab.Convert(t, gptDisk(t, lab.Ext4(t, root, 4)), "-c", "-O", "qcow2"),
		"xfs":  lab.Convert(t, lab.XFS(t, root), "-O", "qcow2"),
		"tar":  lab.Tar(t, root, "--gzip"),
	} {
		lab.Run(t, "cp", image, g.Path("/"+name)).OK(t)
		result := lab.Result(t, g, "verify", `--root=C:\`+name)
		result.Host = ""
		assert.Equal(t, expected, result, name)
	}
}

func TestXFSWithTheNewestDefaults(t *testing.T) {
	t.Parallel()
	root := unusualFolder(t)
	// An older mkfs.xfs writes such a link wrongly.
	testkit.Tree{"/longest": testkit.Link(strings.Repeat("x/", 400))}.Write(t, root)
	image := lab.NewerXFS(t, root, "-i", "exchange=1", "-n", "parent=1")
	volume, err := linuxfs.XFS(openDisk(t, openFile(t, image)).SectionReader)
	require.NoError(t, err)
	assert.Empty(t, volume.WhyStale)
	requireSameFiles(t, root, volume.Files)
}
