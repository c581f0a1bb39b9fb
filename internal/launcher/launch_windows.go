package launcher

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"time"
	"unsafe"

	"golang.org/x/sys/windows"

	"github.com/kubeletsvc/packer-plugin-kubelet/internal/base/process"
)

const (
	predecessorPatience = 20 * time.Second
	// logDrainPatience ends the wait for kubelet's last output, because one of its children may hold the pipe.
	logDrainPatience = time.Second
	// logQueryName is the file that kubelet's node log query reads for the service "kubelet".
	logQueryName = "kubelet.log"
)

func (l *launcher) launch() (int, error) {
	l.Log.Alias = filepath.Join(filepath.Dir(l.Log.Path), logQueryName)
	if l.KubeletAnswersSCM() {
		return l.asService().run()
	}
	kubelet, err := l.start(l.awaitInputs())
	if err != nil {
		return 0, err
	}
	<-kubelet.exited
	return kubelet.status, nil
}

func (l *launcher) start(args []string) (*child, error) {
	if err := l.awaitPredecessor(); err != nil {
		return nil, err
	}
	if err := killChildrenOnExit(); err != nil {
		return nil, fmt.Errorf("creating a job object: %w", err)
	}
	// From here on, our exit would kill kubelet in the middle of its shutdown.
	outliveKubelet()
	reader, writer, err := os.Pipe()
	if err != nil {
		return nil, err
	}
	defer writer.Close()
	cmd := exec.Command(l.Kubelet, args...)
	cmd.Env = l.environment()
	cmd.Stdout = writer
	cmd.Stderr = writer
	l.logStart(args)
	if err := cmd.Start(); err != nil {
		return nil, fmt.Errorf("starting %s: %w", l.Kubelet, err)
	}
	return l.watch(cmd, reader), nil
}

// awaitPredecessor keeps two kubelets from running at once. One reports Stopped before it exits.
func (l *launcher) awaitPredecessor() error {
	noneRuns := func() bool {
		others, err := process.Find(l.Kubelet)
		return err != nil || len(others) == 0
	}
	if !process.Await(context.Background(), predecessorPatience, noneRuns) {
		return fmt.Errorf("another kubelet is still running after %s; end it", predecessorPatience)
	}
	return nil
}

// watch logs a started kubelet's output and its exit.
func (l *launcher) watch(cmd *exec.Cmd, output *os.File) *child {
	drained := make(chan struct{})
	go func() {
		l.Log.Copy(output)
		close(drained)
	}()
	kubelet := &child{kill: func() { _ = cmd.Process.Kill() }, exited: make(chan struct{})}
	go func() {
		_ = cmd.Wait()
		select {
		case <-drained:
		case <-time.After(logDrainPatience):
		}
		kubelet.status = cmd.ProcessState.ExitCode()
		l.Log.Printf("kubelet exited with status %d", kubelet.status)
		close(kubelet.exited)
	}()
	return kubelet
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
