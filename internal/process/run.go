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
)

// CommandTimeout bounds every command, so that a hung service manager cannot hang a build.
const CommandTimeout = 60 * time.Second

// ErrTimeout marks a wait that reached its limit.
var ErrTimeout = errors.New("timed out")

// Runner runs a command and returns all that it printed, also when it fails.
type Runner func(program string, args ...string) (string, error)

// Run is the Runner for this machine.
func Run(program string, args ...string) (string, error) {
	ctx, cancel := context.WithTimeout(context.Background(), CommandTimeout)
	defer cancel()
	cmd := exec.CommandContext(ctx, program, args...)
	cmd.Env = append(os.Environ(), "LC_ALL=C", "EINFO_COLOR=no", "SYSTEMD_COLORS=0")
	// A daemon that the command starts may hold the output pipe for good.
	cmd.WaitDelay = 200 * time.Millisecond
	raw, err := cmd.CombinedOutput()
	output := strings.TrimSpace(string(raw))
	name := strings.Join(cmd.Args[:min(3, len(cmd.Args))], " ")
	switch {
	case ctx.Err() != nil:
		return output, fmt.Errorf("%s: %w after %s", name, ErrTimeout, CommandTimeout)
	case err == nil || errors.Is(err, exec.ErrWaitDelay):
		return output, nil
	case output == "":
		return output, fmt.Errorf("%s: %w", name, err)
	}
	return output, fmt.Errorf("%s: %w: %s", name, err, strings.Join(strings.Fields(output), " "))
}

// Await polls until done reports true or the limit passes, and says which.
func Await(limit time.Duration, done func() bool) bool {
	deadline := time.Now().Add(limit)
	for pause := time.Millisecond; !done(); pause = min(pause*3/2, 100*time.Millisecond) {
		if time.Now().After(deadline) {
			return false
		}
		time.Sleep(pause)
	}
	return true
}

// Process is a running program.
type Process struct {
	PID     int
	Args    []string // without the program's name; nil if they cannot be read
	Started time.Time
}
