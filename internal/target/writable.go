package target

import (
	"context"
	"fmt"
	"time"

	"github.com/kubeletsvc/packer-plugin-kubelet/internal/base/process"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/target/tree"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/target/winsys"
)

// Writable is a Target with the means to act on it.
type Writable struct {
	*Target
	Write *tree.Writer
	// Configure changes Windows' services and settings. It is nil on Linux.
	Configure winsys.Writer
	// Run is nil for an image and an overlay, whose programs are not ours to run.
	Run process.Runner
	// Services starts and stops Windows' services. It is nil except on a booted Windows machine.
	Services winsys.Services
}

// Command runs a program from the search path.
func (w *Writable) Command(ctx context.Context, program string, args ...string) (string, error) {
	path := w.FindProgram(program)
	if path == "" || w.Run == nil {
		return "", fmt.Errorf("cannot run %s: it is not on PATH", program)
	}
	return w.Run(ctx, path, args...)
}

// lockTimeout outlasts another run's slowest live probe.
const lockTimeout = 5 * time.Minute

// Lock waits for other runs on this target to end. It leaves no file behind.
func (w *Writable) Lock(ctx context.Context) (unlock func(), err error) {
	answered := process.Await(ctx, lockTimeout, func() bool {
		unlock, err = w.tryLock()
		return unlock != nil || err != nil
	})
	switch {
	case answered:
		return unlock, err
	case ctx.Err() != nil:
		return nil, context.Cause(ctx)
	}
	return nil, fmt.Errorf("another kubeletsvc has been at work here for %s; wait for it or end it", lockTimeout)
}
