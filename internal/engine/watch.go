package engine

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"slices"
	"strings"
	"sync"
	"sync/atomic"

	"github.com/kubeletsvc/packer-plugin-kubelet/internal/base/process"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/base/text"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/target"
)

// verboseLog names each file that a run reads and each command that it runs. It never
// shows a file's content, a command's output or kubelet's flags, since they may hold secrets.
type verboseLog struct {
	out      io.Writer
	mutex    sync.Mutex
	wasRead  map[string]bool
	lastLine string
}

// logVerbosely logs to out what is read from the target, and what is run under the context that it returns.
func logVerbosely(ctx context.Context, t *target.Target, out io.Writer) context.Context {
	log := &verboseLog{out: out, wasRead: map[string]bool{}}
	t.Files = t.Files.Watching(log.read)
	return process.WithListener(ctx, log.ran)
}

// read logs a file only once, because the service is resolved several times.
func (l *verboseLog) read(name string, err error) {
	l.mutex.Lock()
	defer l.mutex.Unlock()
	if err == nil && !l.wasRead[name] {
		l.wasRead[name] = true
		l.print("read " + name)
	}
}

func (l *verboseLog) ran(command []string) {
	l.mutex.Lock()
	defer l.mutex.Unlock()
	// The service's own flags follow --version when kubelet is asked whether it knows them.
	if at := slices.Index(command, "--version"); at >= 0 {
		command = command[:at+1]
	}
	l.print("run " + strings.Join(command, " "))
}

// print leaves out a line that repeats the last, as the commands of a wait do.
func (l *verboseLog) print(line string) {
	if line != l.lastLine {
		fmt.Fprintln(l.out, "kubeletsvc:", text.Printable(line))
	}
	l.lastLine = line
}

// watchDenials notes a file of the target that this user may not read, until stop is called and returns that error.
// Checks take what they cannot read for absent, or pass over it, so their silence would then prove nothing.
func watchDenials(t *target.Target) (stop func() error) {
	var denied atomic.Pointer[string]
	unwatched := t.Files
	t.Files = unwatched.Watching(func(name string, err error) {
		if errors.Is(err, fs.ErrPermission) {
			denied.CompareAndSwap(nil, &name)
		}
	})
	return func() error {
		t.Files = unwatched
		if name := denied.Load(); name != nil {
			return fmt.Errorf("the checks need %s: %w", *name, fs.ErrPermission)
		}
		return nil
	}
}
