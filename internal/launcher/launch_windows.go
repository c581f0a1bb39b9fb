package launcher

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"os/signal"
	"time"
	"unsafe"

	"golang.org/x/sys/windows"

	"github.com/kubeletsvc/packer-plugin-kubelet/internal/process"
)

const (
	predecessorPatience = 20 * time.Second
	logDrainPatience    = time.Second
)

func (l *launcher) launch() (int, error) {
	if l.KubeletAnswersSCM() {
		return l.launchAsService()
	}
	args := l.awaitInputs()
	// CTRL_C reaches kubelet too, and leaving first would kill it in mid-shutdown.
	signal.Notify(make(chan os.Signal, 1), os.Interrupt)
	kubelet, err := l.start(args)
	if err != nil {
		return 0, err
	}
	return <-kubelet.exited, nil
}

type child struct {
	process *os.Process
	// exited delivers the exit status, once the last output is logged.
	exited chan int
}

func (l *launcher) start(args []string) (*child, error) {
	// kubelet reports Stopped before it exits, and two must never run at once.
	if !process.Await(context.TODO(), predecessorPatience, func() bool {
		others, err := process.Find(l.Kubelet)
		return err != nil || len(others) == 0
	}) {
		return nil, fmt.Errorf("another kubelet is still running after %s; end it", predecessorPatience)
	}
	if err := killChildrenOnExit(); err != nil {
		return nil, fmt.Errorf("creating a job object: %w", err)
	}
	reader, writer, err := os.Pipe()
	if err != nil {
		return nil, err
	}
	defer writer.Close()
	cmd := exec.Command(l.Kubelet, args...)
	cmd.Env, cmd.Stdout, cmd.Stderr = l.environment(), writer, writer
	l.logStart(args)
	if err := cmd.Start(); err != nil {
		return nil, fmt.Errorf("starting %s: %w", l.Kubelet, err)
	}
	drained := make(chan struct{})
	go func() {
		l.Log.Copy(reader)
		close(drained)
	}()
	kubelet := &child{cmd.Process, make(chan int, 1)}
	go func() {
		_ = cmd.Wait()
		select {
		case <-drained:
		case <-time.After(logDrainPatience): // One of kubelet's children holds the pipe.
		}
		l.Log.Printf("kubelet exited with status %d", cmd.ProcessState.ExitCode())
		kubelet.exited <- cmd.ProcessState.ExitCode()
	}()
	return kubelet, nil
}

// killChildrenOnExit puts this process in a kill-on-close job. Children are born
// into it, so none can escape in the moment after its start.
func killChildrenOnExit() error {
	job, err := windows.CreateJobObject(nil, nil)
	if err != nil {
		return err
	}
	var limits windows.JOBOBJECT_EXTENDED_LIMIT_INFORMATION
	limits.BasicLimitInformation.LimitFlags = windows.JOB_OBJECT_LIMIT_KILL_ON_JOB_CLOSE
	if _, err := windows.SetInformationJobObject(job, windows.JobObjectExtendedLimitInformation,
		uintptr(unsafe.Pointer(&limits)), uint32(unsafe.Sizeof(limits))); err != nil {
		return err
	}
	return windows.AssignProcessToJobObject(job, windows.CurrentProcess())
}
