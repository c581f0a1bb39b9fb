//go:build unix

package process

import (
	"os/exec"
	"syscall"
)

// shieldFromTerminal gives a command a process group of its own. Otherwise a
// second Ctrl-C would end the very commands that put things back.
func shieldFromTerminal(cmd *exec.Cmd) {
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	// An init script's children hold its lock, so they must end with it.
	cmd.Cancel = func() error { return syscall.Kill(-cmd.Process.Pid, syscall.SIGKILL) }
}
