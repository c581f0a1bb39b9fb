//go:build long

package buildertests

import (
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/kubeletsvc/packer-plugin-kubelet/builder-tests/lab"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/report"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/testkit"
)

func TestRandomDamageToAWindowsDisk(t *testing.T) {
	t.Parallel()
	lab.Require(t)
	root := t.TempDir()
	testkit.Tree{
		"/Windows/System32/config/SYSTEM": lab.SystemHive(t, driveServices),
		"/k/kubelet.exe":                  "MZ" + testkit.Kubelet("v1.34.3"),
	}.Write(t, root)
	for name, image := range map[string]string{"NTFS": lab.NTFS(t, root, 8), "hive": lab.Tar(t, root)} {
		require.Equal(t, report.NotWired, verifyImage(t, image).Verdict)
		t.Run(name, func(t *testing.T) { damageAtRandom(t, image, false) })
	}
}
