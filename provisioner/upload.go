package provisioner

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"time"
)

// progressInterval is how often a long upload says how far it is.
var progressInterval = 5 * time.Second

// upload goes through the communicator. Packer reads ahead of the guest, so the
// time taken is all that can truthfully be shown.
func (s *session) upload(ctx context.Context, path string, content []byte) error {
	began := time.Now()
	progress := func() string { return fmt.Sprintf("%.0f s so far", time.Since(began).Seconds()) }
	err := s.withProgress(ctx, len(content), progress, func() error {
		return s.comm.Upload(path, cancellable{ctx, bytes.NewReader(content)}, nil)
	})
	if err != nil {
		return fmt.Errorf("uploading %s: %w", path, err)
	}
	return nil
}

// withProgress reports on an upload of size bytes until send returns or the context ends.
func (s *session) withProgress(ctx context.Context, size int, progress func() string, send func() error) error {
	ctx, stop := context.WithCancel(ctx)
	defer stop()
	tick := time.Tick(progressInterval)
	go func() {
		for {
			select {
			case <-ctx.Done():
				return
			case <-tick:
				s.ui.Sayf("Uploading the guest program (%.1f MB): %s", float64(size)/1e6, progress())
			}
		}
	}()
	return await(ctx, send)
}

// cancellable is a reader that fails once its context has ended.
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
