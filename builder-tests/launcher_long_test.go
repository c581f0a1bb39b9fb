//go:build long

package buildertests

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/kubeletsvc/packer-plugin-kubelet/builder-tests/lab"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/flags"
)

// This waits out the real limits. The launcher's unit tests cover the same with short ones.
func TestWaitingLauncherHandsOverByItself(t *testing.T) {
	t.Parallel()
	g := lab.NewWindows(t)
	install(t, g)
	g.Service(t, "start")
	write(t, g, configFile, "")
	write(t, g, flagsFile, string(flags.Format()))
	written := time.Now()
	awaitLog(t, g, "exiting so that recovery does")
	assert.Greater(t, time.Since(written), 30*time.Second)
	awaitNoProcess(t, g)
	assert.Empty(t, starts(t, g), "it has answered the SCM, so kubelet cannot")

	write(t, g, configFile, "stall")
	g.Ctl(t, "kick")
	awaitLog(t, g, "did not connect to the service control manager in 25s")
	awaitNoProcess(t, g)
}
