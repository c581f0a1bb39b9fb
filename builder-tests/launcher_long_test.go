//go:build long

package buildertests

import (
	"os"
	"path/filepath"
	"strconv"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/kubeletsvc/packer-plugin-kubelet/builder-tests/lab"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/kubelet/flags"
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

func TestLogTroubleNeverStopsKubelet(t *testing.T) {
	t.Parallel()
	g := lab.NewWindows(t)
	install(t, g, "--log-max-size-mb=1", "--log-max-files=2")
	kubeadm(t, g, "chatter")
	beat := func() int {
		content, _ := os.ReadFile(g.Path("/lab/heartbeat"))
		count, _ := strconv.Atoi(string(content))
		return count
	}
	keepsWriting := func(beats int) {
		t.Helper()
		from := beat()
		lab.Await(t, time.Minute, "kubelet to go on writing", func() bool { return beat() > from+beats })
	}
	keepsWriting(230)
	logs, _ := filepath.Glob(g.Path("/var/log/kubelet/kubelet.err.*.log"))
	assert.InDelta(t, 2, len(logs), 1, "rotated and pruned: %v", logs)

	lab.Await(t, 10*time.Second, "the folder to go", func() bool {
		return os.RemoveAll(g.Path("/var/log/kubelet")) == nil
	})
	awaitLog(t, g, "xxxx")
	lab.Await(t, 30*time.Second, "a lock on the log", func() bool {
		return g.Ctl(t, "hold", `C:\var\log\kubelet\kubelet.err.log`, "1s").Status == 0
	})
	keepsWriting(20)
	assert.Len(t, starts(t, g), 1)
}
