package provisioner

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"strings"
	"sync"

	packersdk "github.com/hashicorp/packer-plugin-sdk/packer"
)

type output struct {
	stdout, stderr string
	status         int
}

func (o output) failure() error {
	return fmt.Errorf("exit status %d: %s", o.status, strings.TrimSpace(strings.TrimSpace(o.stderr)+"\n"+o.stdout))
}

// run returns when the command ends or the build is cancelled.
func (s *session) run(ctx context.Context, command, stdin string) (output, error) {
	var stdout, stderr lockedBuffer
	cmd := &packersdk.RemoteCmd{Command: command, Stdout: &stdout, Stderr: &stderr}
	if stdin != "" {
		cmd.Stdin = strings.NewReader(stdin)
	}
	var status int
	err := await(ctx, func() error {
		if err := s.comm.Start(ctx, cmd); err != nil {
			return err
		}
		status = cmd.Wait()
		if status == packersdk.CmdDisconnect {
			return errors.New("the connection to the guest was lost; the next run undoes any half-done work")
		}
		return nil
	})
	if err != nil {
		return output{}, err
	}
	return output{stdout: stdout.String(), stderr: stderr.String(), status: status}, nil
}

// must runs a command that has to succeed. doing begins the error, as in "making /tmp/x".
func (s *session) must(ctx context.Context, doing, command string) error {
	out, err := s.run(ctx, command, "")
	if err == nil && out.status != 0 {
		err = out.failure()
	}
	if err != nil {
		return fmt.Errorf("%s: %w", doing, err)
	}
	return nil
}

// startWatcher starts a command that waits for a line on its standard input, which cleanUp
// sends. If Packer exits first, the command reads the end of its input instead.
// Either way it can then tidy up in the guest, with no help from us.
//
// Only SSH gets a watcher. WinRM drops standard input, and some other
// communicators run one command at a time, so that they would wait for ever.
func (s *session) startWatcher(ctx context.Context, command string) {
	if s.data["ConnType"] != "ssh" {
		return
	}
	var untilReleased io.Reader
	untilReleased, s.watcher = io.Pipe()
	cmd := &packersdk.RemoteCmd{
		Command: command,
		Stdin:   io.MultiReader(untilReleased, strings.NewReader("\n")),
		Stdout:  io.Discard,
		Stderr:  io.Discard,
	}
	// A connection that is broken shows in the next command.
	_ = await(ctx, func() error { return s.comm.Start(context.WithoutCancel(ctx), cmd) })
}

// await returns when work does or the context ends. Work that cannot be cancelled goes on in the background.
func await(ctx context.Context, work func() error) error {
	if ctx.Err() != nil {
		return context.Cause(ctx)
	}
	done := make(chan error, 1)
	go func() { done <- work() }()
	select {
	case err := <-done:
		return err
	case <-ctx.Done():
		return context.Cause(ctx)
	}
}

// lockedBuffer is for output that a communicator may still write after a cancellation.
type lockedBuffer struct {
	mutex  sync.Mutex
	buffer bytes.Buffer
}

func (b *lockedBuffer) Write(p []byte) (int, error) {
	b.mutex.Lock()
	defer b.mutex.Unlock()
	return b.buffer.Write(p)
}

func (b *lockedBuffer) String() string {
	b.mutex.Lock()
	defer b.mutex.Unlock()
	return b.buffer.String()
}

// fact returns what follows "name=" on a line of a command's output.
func fact(stdout, name string) (string, bool) {
	for line := range strings.Lines(stdout) {
		if value, ok := strings.CutPrefix(strings.TrimSpace(line), name+"="); ok {
			return value, true
		}
	}
	return "", false
}
