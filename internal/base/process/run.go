// Package process runs commands with a time limit, and finds running programs.
package process

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"strings"
	"time"

	"github.com/kubeletsvc/packer-plugin-kubelet/internal/base/faultinject"
)

// CommandTimeout bounds every command, so that a hung service manager cannot hang a build.
const CommandTimeout = 60 * time.Second

// ErrTimeout marks a wait that reached its limit.
var ErrTimeout = errors.New("timed out")

// Runner runs a command and returns all that it printed, also when it fails.
type Runner func(ctx context.Context, program string, args ...string) (string, error)

// Run is the Runner for this machine.
func Run(ctx context.Context, program string, args ...string) (string, error) {
	limit := faultinject.Limit(CommandTimeout)
	ctx, cancel := context.WithTimeoutCause(ctx, limit, fmt.Errorf("%w after %s", ErrTimeout, limit))
	defer cancel()

	cmd := exec.CommandContext(ctx, program, args...)
	Announce(ctx, cmd.Args...)
	cmd.Env = append(os.Environ(), "LC_ALL=C", "EINFO_COLOR=no", "SYSTEMD_COLORS=0")
	// A daemon that the command starts may hold the output pipe for good.
	cmd.WaitDelay = 200 * time.Millisecond
	shieldFromTerminal(cmd)
	raw, err := cmd.CombinedOutput()

	output := strings.TrimSpace(string(raw))
	name := strings.Join(cmd.Args[:min(3, len(cmd.Args))], " ")
	switch {
	case err == nil || errors.Is(err, exec.ErrWaitDelay):
		return output, nil
	case ctx.Err() != nil:
		return output, fmt.Errorf("%s: %w", name, context.Cause(ctx))
	case output == "":
		return output, fmt.Errorf("%s: %w", name, err)
	}
	return output, fmt.Errorf("%s: %w: %s", name, err, strings.Join(strings.Fields(output), " "))
}

// Await polls until done reports true, and then returns true. It returns false
// when the limit passes or ctx ends.
func Await(ctx context.Context, limit time.Duration, done func() bool) bool {
	const longestPause = 100 * time.Millisecond
	deadline := time.Now().Add(limit)
	for pause := time.Millisecond; !done(); pause = min(pause*3/2, longestPause) {
		if time.Now().After(deadline) || ctx.Err() != nil {
			return false
		}
		time.Sleep(pause)
	}
	return true
}

// Process is a running program.
type Process struct {
	PID int
	// Args leaves out the program's name. It is nil if the arguments cannot be read.
	Args    []string
	Started time.Time
}
