package main

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
)

// kubelet is the path of a real kubelet, or of a program of the control plane.
type kubelet string

// run returns kubelet's output. It runs as nobody, in namespaces of its own with no network.
func (k kubelet) run(args ...string) (string, error) {
	program, err := os.Open(string(k))
	if err != nil {
		return "", fmt.Errorf("%w; builder-tests/lab/kubelets.sh installs it", err)
	}
	defer program.Close()
	// The program is handed over as an open file, because nobody may not enter the folder that holds it.
	sandbox := []string{
		"--net", "--ipc", "--uts", "--pid", "--fork", "--kill-child", "--mount-proc",
		"setpriv", "--reuid=65534", "--regid=65534", "--clear-groups", "--no-new-privs", "/proc/self/fd/3",
	}
	command := exec.Command("unshare", append(sandbox, args...)...)
	command.ExtraFiles = []*os.File{program}
	output, err := command.CombinedOutput()
	if errors.As(err, new(*exec.ExitError)) {
		// Most questions are answered by a refusal, so the callers judge the output.
		err = nil
	}
	return string(output), err
}

// startLog returns what kubelet logs, with all its flags and fields, when its configuration file sets nothing.
func (k kubelet) startLog() (string, error) {
	file, err := os.CreateTemp("", "config-*.yaml")
	if err != nil {
		return "", err
	}
	defer os.Remove(file.Name())
	_, err = file.WriteString("kind: KubeletConfiguration\napiVersion: kubelet.config.k8s.io/v1beta1\n")
	if err := errors.Join(err, file.Chmod(0o644), file.Close()); err != nil {
		return "", err
	}
	// kubelet stops at the two lock flags, which contradict each other.
	return k.run("--config="+file.Name(), "--v=5", "--tls-cert-file=/none", "--tls-private-key-file=/none",
		"--exit-on-lock-contention", "--lock-file=")
}
