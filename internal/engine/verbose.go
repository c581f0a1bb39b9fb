package engine

import (
	"context"
	"fmt"
	"io"
	"slices"
	"strings"
	"sync"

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

// logVerbosely returns the same context and target, with what is done through them logged to out.
func logVerbosely(ctx context.Context, w *target.Writable, out io.Writer) (context.Context, *target.Writable) {
	log := &verboseLog{out: out, wasRead: map[string]bool{}}
	view := *w.Target
	view.Files = w.Files.Watching(log.read)
	watched := *w
	watched.Target = &view
	return process.WithListener(ctx, log.ran), &watched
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
