//go:build unix

package launcher

import (
	"os"
	"os/signal"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
)

// Windows' shutdown event arrives as SIGTERM too. Without the handler, this test's process dies.
func TestARequestToStopDoesNotEndTheLauncher(t *testing.T) {
	outliveKubelet()
	defer signal.Reset()
	require.NoError(t, syscall.Kill(os.Getpid(), syscall.SIGTERM))
	time.Sleep(50 * time.Millisecond)
}
