package isolate

import (
	"encoding/json"
	"fmt"
	"io"
	"os"
	"os/signal"
	"runtime/debug"
	"runtime/metrics"
	"sync/atomic"
	"time"

	"github.com/kubeletsvc/packer-plugin-kubelet/internal/report"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/target/image"
)

const (
	readerArgument = "--be-the-image-reader"
	maxMemory      = 1 << 30
	// This is short, because a loop that allocates can take gigabytes in a second.
	watchInterval = 20 * time.Millisecond
)

// ServeIfReader does a reader's work and ends the process, if that is what the process was started for.
func ServeIfReader() { serveIfReader(verify) }

// verifier verifies an image, and tells progress of each read from it. verbose may be nil.
type verifier func(work job, progress func(bytes int64), verbose io.Writer) report.Result

func serveIfReader(verify verifier) {
	if len(os.Args) != 2 || os.Args[1] != readerArgument {
		return
	}
	// Ctrl-C reaches both processes. The supervisor ends this one, and would take its early end for a crash.
	signal.Ignore(os.Interrupt)
	debug.SetMemoryLimit(maxMemory * 3 / 4)
	debug.SetMaxStack(maxMemory / 8)
	var work job
	if err := json.NewDecoder(os.Stdin).Decode(&work); err != nil {
		os.Exit(report.ExitCouldNotRun)
	}
	go func() {
		// The pipe closes when the supervisor ends, even if it is killed.
		_, _ = io.Copy(io.Discard, os.Stdin)
		os.Exit(report.ExitCouldNotRun)
	}()
	out := outbox{os.Stdout}
	os.Stdout = os.Stderr // A library that prints must not garble the messages.
	result := watch(work, verify, out)
	out.send(message{Result: &result})
	os.Exit(report.ExitOK)
}

// outbox leads to the supervisor. Each message is one write to a file, so two goroutines may share it.
type outbox struct{ pipe *os.File }

func (o outbox) send(m message) { _ = json.NewEncoder(o.pipe).Encode(m) }

// Write sends verbose text.
func (o outbox) Write(text []byte) (int, error) {
	o.send(message{Verbose: string(text)})
	return len(text), nil
}

// watch runs verify, reports its progress, and gives up on it if it takes too much memory.
func watch(work job, verify verifier, out outbox) report.Result {
	var bytesRead atomic.Int64
	var verbose io.Writer
	if work.IsVerbose {
		verbose = out
	}
	done := make(chan report.Result, 1)
	go func() {
		defer func() {
			if cause := recover(); cause != nil {
				done <- failure(work.Path, image.Damaged(work.Path, fmt.Errorf("reading it ended in a crash: %v", cause)))
			}
		}()
		done <- verify(work, func(bytes int64) { bytesRead.Add(bytes) }, verbose)
	}()
	ticker := time.NewTicker(watchInterval)
	var reported int64
	for memoryInUse() < maxMemory {
		select {
		case result := <-done:
			return result
		case <-ticker.C:
		}
		if now := bytesRead.Load(); now != reported {
			reported = now
			out.send(message{BytesRead: now})
		}
	}
	tooLarge := fmt.Errorf("reading it took more than %d MiB of memory", maxMemory>>20)
	return failure(work.Path, image.Damaged(work.Path, tooLarge))
}

func memoryInUse() uint64 {
	sample := []metrics.Sample{{Name: "/memory/classes/heap/objects:bytes"}}
	metrics.Read(sample)
	return sample[0].Value.Uint64()
}
