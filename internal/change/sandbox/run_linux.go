package sandbox

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"runtime"
	"syscall"
	"time"
)

// The roles do not have "kubelet" in their names, because a hook may run pkill -f kubelet.
const (
	keeperRole = "sandbox:keeper"
	initRole   = "sandbox:init"
	procRole   = "sandbox:proc"
	jobRole    = "sandbox:job"
)

const (
	ownProgram = "/proc/self/exe"
	// specPath is inside the sandbox.
	specPath = "/dev/.sandbox.json"
	// keeperGrace is how long the keeper may take to end the sandbox.
	keeperGrace = 10 * time.Second
)

// answer is what the job, or the role that failed before it, writes to standard output.
type answer struct {
	Output []byte
	Error  string
}

// Run boots a sandbox, and returns the output of the Job that this program passes to Serve.
func Run(ctx context.Context, spec Spec) ([]byte, error) {
	encoded, err := json.Marshal(spec)
	if err != nil {
		return nil, err
	}
	keeper := inRole(ctx, keeperRole)
	keeper.Stdin = bytes.NewReader(encoded)
	keeper.SysProcAttr = &syscall.SysProcAttr{
		Cloneflags: syscall.CLONE_NEWNS | syscall.CLONE_NEWCGROUP,
		Setsid:     true,
		Pdeathsig:  syscall.SIGTERM,
	}
	keeper.Cancel = func() error { return keeper.Process.Signal(syscall.SIGTERM) }
	keeper.WaitDelay = keeperGrace

	// The kernel sends Pdeathsig when the parent's thread ends, so this one must stay.
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()
	output, err := keeper.Output()
	if err != nil {
		return nil, fmt.Errorf("making namespaces: %w", err)
	}
	var reply answer
	if err := json.Unmarshal(output, &reply); err != nil {
		return nil, errors.New("its service manager ended")
	}
	if reply.Error != "" {
		return nil, errors.New(reply.Error)
	}
	return reply.Output, nil
}

// Serve does the work of a role if this process was started for one, and reports whether it was.
func Serve(job Job) bool {
	// Namespaces belong to a thread, so all of a role's work stays on one.
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()
	var reply answer
	var err error
	switch os.Args[0] {
	case keeperRole:
		err = keep()
	case procRole:
		err = mountProc()
	case initRole:
		err = becomeInit()
	case jobRole:
		reply.Output, err = runJob(job)
	default:
		return false
	}
	if err != nil {
		reply.Error = err.Error()
	}
	if reply.Output != nil || err != nil {
		_ = json.NewEncoder(os.Stdout).Encode(reply) // If this fails, nobody is listening any more.
	}
	return true
}

func inRole(ctx context.Context, role string) *exec.Cmd {
	cmd := exec.CommandContext(ctx, ownProgram)
	cmd.Args = []string{role}
	return cmd
}

func readSpec() (Spec, error) {
	var spec Spec
	content, err := os.ReadFile(specPath)
	if err != nil {
		return spec, err
	}
	return spec, json.Unmarshal(content, &spec)
}

func runJob(job Job) ([]byte, error) {
	spec, err := readSpec()
	if err != nil {
		return nil, err
	}
	return job(spec.Input)
}
