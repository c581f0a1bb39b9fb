package kubelet

import (
	"context"
	"errors"
	"os/exec"
	"slices"
	"syscall"

	"github.com/kubeletsvc/packer-plugin-kubelet/internal/base/process"
)

// WhyBroken says why a Linux program cannot even print its version, or returns "".
// It leaves out the failures that may be ours alone, such as a lack of rights.
func WhyBroken(ctx context.Context, run process.Runner, program string) string {
	_, err := run(ctx, program, "--version")
	if errors.Is(err, syscall.ENOEXEC) {
		return "it is damaged, or built for another processor"
	}
	exit, hasRun := errors.AsType[*exec.ExitError](err)
	if !hasRun {
		return ""
	}
	status, _ := exit.Sys().(syscall.WaitStatus)
	crashes := []syscall.Signal{syscall.SIGSEGV, syscall.SIGBUS, syscall.SIGILL}
	if status.Signaled() && slices.Contains(crashes, status.Signal()) {
		return "it crashes at once, as a file that is cut short does"
	}
	return ""
}
