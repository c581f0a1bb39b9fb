package sandbox

import (
	"context"
	"errors"
	"fmt"
	"os"

	"golang.org/x/sys/unix"
)

// becomeInit runs as process 1, with privileges only over the sandbox's own namespaces.
func becomeInit() error {
	if _, err := os.Stdin.Read(make([]byte, 1)); err != nil {
		return err
	}
	spec, err := readSpec()
	if err != nil {
		return err
	}
	// The kernel locks the mounts that a less privileged namespace inherits. None can be removed or made writable.
	if err := unix.Unshare(unix.CLONE_NEWNS | unix.CLONE_NEWCGROUP); err != nil {
		return fmt.Errorf("locking the mounts: %w", err)
	}
	if err := mountNew("cgroup2", "/sys/fs/cgroup", 0, ""); err != nil {
		return err
	}
	unix.Umask(0o022)
	job := inRole(context.Background(), jobRole)
	job.Stdout = os.Stdout
	if err := job.Start(); err != nil {
		return err
	}
	// The keeper waits for the end of the output, so only the job may hold it open.
	if err := discardStreams(); err != nil {
		return err
	}
	if len(spec.Init) == 0 {
		return collectEndedProcesses()
	}
	// Only the thread that calls exec survives it, and each thread has its own signal for its parent's death.
	if err := unix.Prctl(unix.PR_SET_PDEATHSIG, uintptr(unix.SIGKILL), 0, 0, 0); err != nil {
		return err
	}
	return unix.Exec(spec.Init[0], spec.Init, spec.Environment)
}

func discardStreams() error {
	null, err := os.OpenFile(os.DevNull, os.O_RDWR, 0)
	if err != nil {
		return err
	}
	defer null.Close()
	fd := int(null.Fd())
	return errors.Join(unix.Dup2(fd, unix.Stdin), unix.Dup2(fd, unix.Stdout), unix.Dup2(fd, unix.Stderr))
}

func collectEndedProcesses() error {
	for {
		if _, err := unix.Wait4(-1, nil, 0, nil); err != nil && !errors.Is(err, unix.EINTR) {
			return err
		}
	}
}
