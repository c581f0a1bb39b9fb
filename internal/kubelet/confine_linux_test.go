package kubelet

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestAProgramIsConfinedAsFarAsPossible(t *testing.T) {
	if os.Geteuid() != 0 || exec.Command("unshare", "--net", "true").Run() != nil {
		t.Skip("this needs root and network namespaces")
	}
	const script = "id -u; readlink /proc/self/ns/net"
	ourNetwork, err := os.Readlink("/proc/self/ns/net")
	require.NoError(t, err)
	onlyForRoot := filepath.Join(t.TempDir(), "program")
	require.NoError(t, os.WriteFile(onlyForRoot, []byte("#!/bin/sh\n"+script), 0o700))

	for program, wantUser := range map[string]string{"/bin/sh": "65533", onlyForRoot: "0"} {
		output, err := runConfined(t.TempDir(), func() *exec.Cmd {
			cmd := exec.Command(program, "-c", script)
			cmd.Dir = "/"
			return cmd
		})
		require.NoError(t, err, program)
		user, network, _ := strings.Cut(strings.TrimSpace(string(output)), "\n")
		assert.Equal(t, wantUser, user, program)
		assert.NotEqual(t, ourNetwork, network, program)
	}
}
