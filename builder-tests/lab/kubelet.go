package lab

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/require"
)

// Kubelet is the minor release of a real kubelet.
type Kubelet int

// Kubelets returns the oldest and the newest real kubelet, or in the long run all of them.
func Kubelets() []Kubelet {
	if Long {
		return []Kubelet{29, 30, 31, 32, 33, 34}
	}
	return []Kubelet{29, 34}
}

func (k Kubelet) String() string { return fmt.Sprintf("1.%d", int(k)) }

// path finds the two kubelets that the guests use, or one of those that kubelets.sh installs.
func (k Kubelet) path() string {
	switch k {
	case 29:
		return filepath.Join(Dir, "old_kube/bin/kubelet")
	case 34:
		return filepath.Join(Dir, "kube/bin/kubelet")
	}
	return filepath.Join(Dir, "kubelets", k.String())
}

// Run runs the kubelet as nobody, in namespaces of its own that have no network. It returns all the output as Stderr.
func (k Kubelet) Run(t testing.TB, args ...string) Output {
	t.Helper()
	Require(t)
	program, err := os.Open(k.path())
	require.NoError(t, err, "builder-tests/lab/kubelets.sh installs the kubelets")
	defer program.Close()
	// The program is handed over as an open file, because nobody may not enter the folder that holds it.
	sandbox := []string{
		"--signal=KILL", "60", "unshare", "--net", "--ipc", "--uts", "--pid", "--fork", "--kill-child", "--mount-proc",
		"setpriv", "--reuid=65534", "--regid=65534", "--clear-groups", "--no-new-privs", "/proc/self/fd/3",
	}
	command := exec.Command("timeout", append(sandbox, args...)...)
	command.ExtraFiles = []*os.File{program}
	command.Dir = "/"
	output, err := command.CombinedOutput()
	if !errors.As(err, new(*exec.ExitError)) {
		require.NoError(t, err)
	}
	return Output{Stderr: string(output), Status: command.ProcessState.ExitCode()}
}

// PublicDir returns a temporary folder that a Kubelet can read.
func PublicDir(t testing.TB) string {
	t.Helper()
	dir, err := os.MkdirTemp("/tmp", "kubeletsvc-public-")
	require.NoError(t, err)
	t.Cleanup(func() { _ = os.RemoveAll(dir) })
	require.NoError(t, os.Chmod(dir, 0o755))
	return dir
}
