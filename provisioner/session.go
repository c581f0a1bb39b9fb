package provisioner

import (
	"bytes"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	packersdk "github.com/hashicorp/packer-plugin-sdk/packer"
)

// progressInterval is also how long an upload may take without a word.
var progressInterval = 5 * time.Second

// session is one provisioner's use of Packer's connection to the guest.
type session struct {
	ui     packersdk.Ui
	comm   packersdk.Communicator
	config *config
	data   map[string]any
}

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
		if status = cmd.Wait(); status == packersdk.CmdDisconnect {
			return errors.New("the connection to the guest was lost; the next run undoes any half-done work")
		}
		return nil
	})
	if err != nil {
		return output{}, err
	}
	return output{stdout.String(), stderr.String(), status}, nil
}

// must is run for a command that has to succeed.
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

// upload goes through the communicator. Packer reads ahead of the guest, so the
// time taken is all that can truthfully be shown.
func (s *session) upload(ctx context.Context, path string, content []byte) error {
	err := s.withProgress(ctx, len(content), nil, func() error {
		return s.comm.Upload(path, cancellable{ctx, bytes.NewReader(content)}, nil)
	})
	if err != nil {
		return fmt.Errorf("uploading %s: %w", path, err)
	}
	return nil
}

func (s *session) withProgress(ctx context.Context, size int, sent *atomic.Int64, send func() error) error {
	ctx, stop := context.WithCancel(ctx)
	defer stop()
	go func() {
		for began := time.Now(); ; {
			select {
			case <-ctx.Done():
				return
			case <-time.After(progressInterval):
			}
			progress := fmt.Sprintf("%.0f s so far", time.Since(began).Seconds())
			if sent != nil {
				progress = fmt.Sprintf("%d%%", sent.Load()*100/int64(size))
			}
			s.ui.Sayf("Uploading the guest program (%.1f MB): %s", float64(size)/1e6, progress)
		}
	}()
	return await(ctx, send)
}

// await gives up on work that cannot itself be cancelled.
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

type cancellable struct {
	ctx context.Context
	io.Reader
}

func (c cancellable) Read(p []byte) (int, error) {
	if err := c.ctx.Err(); err != nil {
		return 0, err
	}
	return c.Reader.Read(p)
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

func stagingName() string { return "kubeletsvc-" + strings.ToLower(rand.Text()[:12]) }

// fact returns what follows "name=" on a line of a command's output.
func fact(stdout, name string) (string, bool) {
	for line := range strings.Lines(stdout) {
		if value, ok := strings.CutPrefix(strings.TrimSpace(line), name+"="); ok {
			return value, true
		}
	}
	return "", false
}
