//go:build unix

package launcher

import (
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"

	"golang.org/x/sys/unix"
)

// launch becomes kubelet, so that the supervisor's signals reach it directly.
func (l *launcher) launch() (int, error) {
	args := l.awaitInputs()
	l.logStart(args)
	if err := l.redirectOutput(); err != nil {
		l.Log.Printf("kubelet's output will not be logged: %v", err)
	}
	err := unix.Exec(l.Kubelet, append([]string{l.Kubelet}, args...), l.environment())
	return 0, fmt.Errorf("starting %s: %w", l.Kubelet, err)
}

func (l *launcher) redirectOutput() error {
	self, err := os.Executable()
	if err != nil {
		return err
	}
	policy, err := json.Marshal(l.Log)
	if err != nil {
		return err
	}
	reader, writer, err := os.Pipe()
	if err != nil {
		return err
	}
	defer reader.Close()
	defer writer.Close()
	copier := exec.Command(self, LogCommand, string(policy))
	copier.Stdin = reader
	if err := copier.Start(); err != nil {
		return err
	}
	pipe := int(writer.Fd())
	return errors.Join(unix.SetNonblock(pipe, false), unix.Dup2(pipe, unix.Stdout), unix.Dup2(pipe, unix.Stderr))
}
