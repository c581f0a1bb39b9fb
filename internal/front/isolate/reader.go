package isolate

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"os"
	"os/signal"
	"runtime/debug"
	"runtime/metrics"
	"sync/atomic"
	"time"

	"github.com/kubeletsvc/packer-plugin-kubelet/internal/engine"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/front/host"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/report"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/service/spec"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/target/image"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/target/image/format"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/template/manifest"
)

const (
	readerArgument = "--be-the-image-reader"
	maxMemory      = 1 << 30
	// This is short, because a loop that allocates can take gigabytes in a second.
	watchInterval = 20 * time.Millisecond
	// progressInterval is also how long a read may take before any progress is shown.
	progressInterval = time.Second
	eraseLine        = "\r\x1b[K"
)

// ServeIfReader does a reader's work and ends the process, if that is what the process was started for.
func ServeIfReader() { serveIfReader(verify) }

// verifier verifies an image, and tells progress of each read from it. verbose may be nil.
type verifier func(work job, progress func(bytes int64), verbose io.Writer) report.Result

func serveIfReader(verify verifier) {
	if len(os.Args) != 2 || os.Args[1] != readerArgument {
		return
	}
	// Ctrl-C reaches both processes. The parent ends this one, and would take its early end for a crash.
	signal.Ignore(os.Interrupt)
	debug.SetMemoryLimit(maxMemory * 3 / 4)
	debug.SetMaxStack(maxMemory / 8)
	var work job
	if err := json.NewDecoder(os.Stdin).Decode(&work); err != nil {
		os.Exit(report.ExitCouldNotRun)
	}
	go func() {
		// The pipe closes when the parent ends, even if it is killed.
		_, _ = io.Copy(io.Discard, os.Stdin)
		os.Exit(report.ExitCouldNotRun)
	}()
	out := outbox{os.Stdout}
	os.Stdout = os.Stderr // A library that prints must not garble the messages.
	result, err := watch(work, verify, out)
	if err != nil {
		result = report.FailureOf(work.Path, format.Damaged(work.Path, err))
	}
	out.send(message{Result: &result})
	os.Exit(report.ExitOK)
}

// outbox leads to the parent. Each message is one write to a file, so two goroutines may share it.
type outbox struct{ pipe *os.File }

func (o outbox) send(m message) { _ = json.NewEncoder(o.pipe).Encode(m) }

// Write sends text for the user.
func (o outbox) Write(text []byte) (int, error) {
	o.send(message{Text: string(text)})
	return len(text), nil
}

// watch runs verify and reports its progress. It gives up if verify crashes, stalls or takes too much memory.
func watch(work job, verify verifier, out outbox) (report.Result, error) {
	var bytesRead, idleTicks atomic.Int64
	var verbose io.Writer
	if work.IsVerbose {
		verbose = out
	}
	done, crashed := make(chan report.Result), make(chan any)
	go func() {
		defer func() { crashed <- recover() }()
		done <- verify(work, func(bytes int64) {
			bytesRead.Add(bytes)
			idleTicks.Store(0)
		}, verbose)
	}()
	began := time.Now()
	// Counting ticks leaves out the time for which the user has suspended us.
	ticks, progressTicks := time.Tick(watchInterval), time.Tick(progressInterval)
	for memoryInUse() < maxMemory {
		select {
		case result := <-done:
			return result, nil
		case cause := <-crashed:
			return report.Result{}, fmt.Errorf("reading it ended in a crash: %v", cause)
		case <-ticks:
			if time.Duration(idleTicks.Add(1))*watchInterval >= work.Patience {
				return report.Result{}, fmt.Errorf("reading it made no progress for %s", work.Patience.Round(time.Second))
			}
		case <-progressTicks:
			if work.ShowsProgress {
				fmt.Fprintf(out, "%sReading the image: %d MiB in %.0f s",
					eraseLine, bytesRead.Load()>>20, time.Since(began).Seconds())
			}
		}
	}
	return report.Result{}, fmt.Errorf("reading it took more than %d MiB of memory", maxMemory>>20)
}

func memoryInUse() uint64 {
	sample := []metrics.Sample{{Name: "/memory/classes/heap/objects:bytes"}}
	metrics.Read(sample)
	return sample[0].Value.Uint64()
}

// verify is the reader's work.
func verify(work job, progress func(bytes int64), verbose io.Writer) report.Result {
	request, err := engine.NewRequest(spec.Verify, work.Options)
	if err == nil {
		request, err = host.Prepare(request, func([]string, io.Reader) ([]manifest.Source, error) {
			return work.Templates, nil
		})
	}
	if err != nil {
		return report.Failure(err)
	}
	opened, err := image.Open(work.Path, progress)
	if err != nil {
		return report.FailureOf(work.Path, err)
	}
	defer opened.Close()
	request.Verbose = verbose
	return engine.RunOn(context.Background(), opened.Target, request)
}
