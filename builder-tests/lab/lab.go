// Package lab gives tests real guests: systemd and OpenRC as PID 1, Wine's
// service manager behind a WinRM server, and a Kubernetes control plane.
//
// The test process moves into namespaces of its own, with no route out, so all
// that it starts is unreachable from outside and ends with it.
package lab

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
)

// Gateway is the test process's address on the guests' network.
const Gateway = "10.77.0.1"

var (
	// Dir holds what setup.sh built. It is "" where the lab cannot run.
	Dir = os.Getenv("KUBELETSVC_LAB")
	// Long turns on the soaks and the large matrices.
	Long = os.Getenv("KUBELETSVC_LONG") != ""
	// Scratch is a folder that lasts as long as the test process.
	Scratch = os.Getenv("KUBELETSVC_LAB_SCRATCH")
)

// Main runs the tests, inside new namespaces if there is a lab.
func Main(m *testing.M) int {
	if Scratch != "" {
		return enter(m)
	}
	var err error
	Scratch, err = os.MkdirTemp(Dir, "kubeletsvc-test-")
	if err != nil {
		fmt.Fprintln(os.Stderr, err)
		return 1
	}
	defer os.RemoveAll(Scratch)
	defer os.RemoveAll(socketDir())
	if Dir == "" {
		return m.Run()
	}
	// The shell stays as PID 1, to reap the daemons that guests' tools leave.
	namespaces := []string{"--net", "--mount", "--pid", "--fork", "--kill-child", "--mount-proc"}
	shell := []string{"bash", "-c", `"$@"; exit`, "lab"}
	cmd := exec.Command("unshare", slices.Concat(namespaces, shell, os.Args)...)
	cmd.Env = append(os.Environ(), "KUBELETSVC_LAB_SCRATCH="+Scratch)
	cmd.Stdout = os.Stdout
	cmd.Stderr = os.Stderr
	_ = cmd.Run()
	removeCgroup(cgroupDir())
	return cmd.ProcessState.ExitCode()
}

// enter sets up the guests' network in the new namespaces, and runs the tests.
func enter(m *testing.M) int {
	network := exec.Command("bash", "-ec", `mkdir -p /run/netns
		mount -t tmpfs tmpfs /run/netns
		ip link set lo up
		ip link add br0 address 02:00:00:77:00:01 type bridge
		ip addr add `+Gateway+`/24 dev br0
		ip link set br0 up`)
	if output, err := network.CombinedOutput(); err != nil {
		fmt.Fprintf(os.Stderr, "setting up the lab's network: %v: %s", err, output)
		return 1
	}
	return m.Run()
}

// Require skips a test where there is no lab, except in CI.
func Require(t testing.TB) {
	t.Helper()
	if Dir == "" && os.Getenv("CI") != "" {
		t.Fatal("the lab is not set up, and CI may not skip it; run make test as root")
	} else if Dir == "" {
		t.Skip("needs the lab, which make test sets up as root on Linux")
	}
}

// Repo returns a path in the checkout.
func Repo(parts ...string) string { return filepath.Join(append([]string{repoRoot()}, parts...)...) }

var repoRoot = sync.OnceValue(func() string {
	goMod, _ := exec.Command("go", "env", "GOMOD").Output()
	return filepath.Dir(strings.TrimSpace(string(goMod)))
})

// Output is what a command left.
type Output struct {
	Stdout, Stderr string
	Status         int
}

func (o Output) String() string {
	return fmt.Sprintf("exit status %d\n%s%s", o.Status, o.Stdout, o.Stderr)
}

// OK fails the test unless the command succeeded, and returns its standard output.
func (o Output) OK(t testing.TB) string {
	t.Helper()
	require.Zero(t, o.Status, "%s", o)
	return strings.TrimSpace(strings.ReplaceAll(o.Stdout, "\r\n", "\n"))
}

// Command is a program to run, with additions to the environment.
type Command struct {
	Args, Env  []string
	Dir, Stdin string
	// Timeout is ten minutes unless it is set.
	Timeout time.Duration
}

const commandTimeout = 10 * time.Minute

// Run runs the command to its end.
func (c Command) Run(t testing.TB) Output {
	t.Helper()
	ctx, cancel := context.WithTimeout(context.Background(), cmp.Or(c.Timeout, commandTimeout))
	defer cancel()
	var stdout, stderr bytes.Buffer
	cmd := exec.CommandContext(ctx, c.Args[0], c.Args[1:]...)
	cmd.Dir = c.Dir
	cmd.Env = append(os.Environ(), c.Env...)
	cmd.Stdin = strings.NewReader(c.Stdin)
	cmd.Stdout = &stdout
	cmd.Stderr = &stderr
	// A daemon that the command starts may keep the pipes open for good.
	cmd.WaitDelay = 200 * time.Millisecond
	if err := cmd.Run(); !errors.Is(err, exec.ErrWaitDelay) && !errors.As(err, new(*exec.ExitError)) {
		require.NoError(t, err)
	}
	return Output{stdout.String(), stderr.String(), cmd.ProcessState.ExitCode()}
}

// Run runs a program on this machine.
func Run(t testing.TB, args ...string) Output {
	t.Helper()
	return Command{Args: args}.Run(t)
}

// Background starts a program with its output in a file. It ends with the test process at the latest.
func Background(t testing.TB, log string, args ...string) *exec.Cmd {
	t.Helper()
	file, err := os.Create(log)
	require.NoError(t, err)
	defer file.Close()
	cmd := exec.Command(args[0], args[1:]...)
	cmd.Stdout, cmd.Stderr = file, file
	require.NoError(t, cmd.Start())
	return cmd
}

// Await fails the test unless the condition comes to hold in time.
func Await(t testing.TB, limit time.Duration, what string, holds func() bool) {
	t.Helper()
	for deadline := time.Now().Add(limit); !holds(); time.Sleep(50 * time.Millisecond) {
		require.False(t, time.Now().After(deadline), "waited %s for %s", limit, what)
	}
}

var built sync.Map

// Build compiles a package of the checkout once, and returns the program's path.
func Build(t testing.TB, goos, pkg string, flags ...string) string {
	t.Helper()
	name := strings.NewReplacer("/", "_", "=", "_").Replace(goos + pkg + strings.Join(flags, ""))
	path := filepath.Join(Scratch, name)
	once, _ := built.LoadOrStore(path, new(sync.Once))
	once.(*sync.Once).Do(func() {
		command := []string{"go", "build", "-trimpath", "-buildvcs=false", "-ldflags=-s -w", "-o", path}
		args := slices.Concat(command, flags, []string{"./" + pkg})
		Command{Args: args, Dir: Repo(), Env: []string{"GOOS=" + goos, "CGO_ENABLED=0"}}.Run(t).OK(t)
	})
	return path
}

// Put writes a file and its folders. Programs and scripts come out executable.
func Put(t testing.TB, path, content string) {
	t.Helper()
	mode := os.FileMode(0o644)
	if strings.HasPrefix(content, "#!") || strings.HasPrefix(content, "\x7fELF") || strings.HasPrefix(content, "MZ") {
		mode = 0o755
	}
	require.NoError(t, os.MkdirAll(filepath.Dir(path), 0o755))
	require.NoError(t, os.RemoveAll(path))
	require.NoError(t, os.WriteFile(path, []byte(content), mode))
}

// Get reads a file.
func Get(t testing.TB, path string) string {
	t.Helper()
	content, err := os.ReadFile(path)
	require.NoError(t, err)
	return string(content)
}
