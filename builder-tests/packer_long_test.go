//go:build long

package buildertests

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/kubeletsvc/packer-plugin-kubelet/builder-tests/lab"
)

func TestCancelledBuildCleansUp(t *testing.T) {
	t.Parallel()
	g := lab.NewLinux(t, "systemd")
	write(t, g, unitFile, unwiredUnit+"[Service]\nExecStartPre=/bin/sleep 8\n")
	before := g.Listing(t)
	cancel := startBuild(t, lab.Template(t, g.PackerSource(), `provisioner "kubelet-verify" {}`))
	lab.Await(t, time.Minute, "the probe", func() bool { return g.Shell(t, "pgrep -fx '/bin/sleep 8'").Status == 0 })
	cancel()

	// This waits its turn behind the probe, which finishes by itself or is undone.
	assert.Empty(t, lab.Result(t, g, "verify", "--verify-method=static").Error)
	assert.Equal(t, before, g.Listing(t))
	lab.Await(t, 5*time.Second, "the staging folder to go", func() bool {
		return g.Shell(t, "ls -d /tmp/kubeletsvc*").Status != 0
	})
}
