package lab

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/require"
)

// KubeadmDryRun runs the kubelet-start phase of a real kubeadm's "init" or "join".
func KubeadmDryRun(t testing.TB, minor int, verb, config string) (map[string]string, Output) {
	t.Helper()
	return Kubeadm(t, minor, verb, "phase", "kubelet-start", "--dry-run", "--config", config)
}

// Kubeadm runs a real kubeadm as nobody, in namespaces of its own that have no network. It returns the files that a
// dry run wrote by their names, and all its output as Stderr.
func Kubeadm(t testing.TB, minor int, args ...string) (map[string]string, Output) {
	t.Helper()
	Require(t)
	path := filepath.Join(Dir, "kubeadms", fmt.Sprintf("1.%d", minor))
	if minor == 34 {
		path = filepath.Join(KubeBin(), "kubeadm")
	}
	program, err := os.Open(path)
	require.NoError(t, err, "builder-tests/lab/kubelets.sh installs it")
	defer program.Close()
	written := PublicDir(t)
	require.NoError(t, os.Chown(written, 65534, 65534))

	// The program is handed over as an open file, because nobody may not enter the folder that holds it. Without a
	// PATH, kubeadm cannot ask this machine's service manager about systemd-resolved.
	command := exec.Command("timeout", "--signal=KILL", "60",
		"unshare", "--net", "--ipc", "--uts", "--pid", "--fork", "--kill-child", "--mount-proc",
		"setpriv", "--reuid=65534", "--regid=65534", "--clear-groups", "--no-new-privs",
		"env", "-i", "KUBEADM_INIT_DRYRUN_DIR="+written, "KUBEADM_JOIN_DRYRUN_DIR="+written,
		"/proc/self/fd/3")
	command.Args = append(command.Args, args...)
	command.ExtraFiles = []*os.File{program}
	command.Dir = "/"
	output, err := command.CombinedOutput()
	if !errors.As(err, new(*exec.ExitError)) {
		require.NoError(t, err)
	}

	files := map[string]string{}
	require.NoError(t, filepath.WalkDir(written, func(name string, entry fs.DirEntry, err error) error {
		if err == nil && !entry.IsDir() {
			files[entry.Name()] = Get(t, name)
		}
		return err
	}))
	return files, Output{Stderr: string(output), Status: command.ProcessState.ExitCode()}
}
