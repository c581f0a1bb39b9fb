package process

import (
	"os/exec"
	"syscall"
)

// shieldFromTerminal gives a command a process group of its own. Otherwise a
// second Ctrl-C would end the very commands that put things back.
func shieldFromTerminal(cmd *exec.Cmd) {
	cmd.SysProcAttr = &syscall.SysProcAttr{CreationFlags: syscall.CREATE_NEW_PROCESS_GROUP}
}
