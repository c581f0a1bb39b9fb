package isolate

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"time"

	"github.com/kubeletsvc/packer-plugin-kubelet/internal/report"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/target/image"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/template/manifest"
)

const (
	tick = 250 * time.Millisecond
	// quietStart is how long a read may take before its progress is shown.
	quietStart = time.Second
	eraseLine  = "\r\x1b[K"
)

// job goes to the reader as JSON.
type job struct {
	Path    string
	Options map[string]any
	// Templates are the sources of kubeadm_config.
	Templates []manifest.Source
	IsVerbose bool
}

// message comes from the reader as JSON. Only the last one has a result.
type message struct {
	BytesRead int64
	// Verbose is text for the user.
	Verbose string
	Result  *report.Result
}

// patienceFor is how long the reader may go without reading more of the image. Predicting joins reads nothing new.
func patienceFor(templatesSize int) time.Duration {
	const bytesPerSecond = 20_000
	return 30*time.Second + time.Duration(templatesSize/bytesPerSecond)*time.Second
}

// supervisor has a reader do a job, and ends the reader if it makes no progress.
type supervisor struct {
	patience time.Duration
	// terminal may be nil, and so may verbose unless the job is verbose.
	terminal, verbose io.Writer
}

func (s supervisor) run(ctx context.Context, work job) (report.Result, error) {
	ctx, stop := context.WithCancel(ctx)
	defer stop()
	messages, err := startReader(ctx, work)
	if err != nil {
		return report.Result{}, fmt.Errorf("starting the process that reads the image: %w", err)
	}
	defer func() {
		stop()
		for range messages { // The channel closes when the reader has ended.
		}
	}()
	// Counting ticks leaves out the time for which the user has suspended us.
	ticker := time.NewTicker(tick)
	defer ticker.Stop()
	var elapsed, idle time.Duration
	var bytesRead int64
	defer func() {
		if s.terminal != nil && elapsed >= quietStart {
			fmt.Fprint(s.terminal, eraseLine)
		}
	}()
	for idle < s.patience {
		select {
		case received, isOpen := <-messages:
			switch {
			case received.Result != nil:
				return *received.Result, nil
			case ctx.Err() != nil:
				return report.Result{}, fmt.Errorf("interrupted (%w)", context.Cause(ctx))
			case !isOpen:
				return report.Result{}, image.Damaged(work.Path, errors.New("reading it ended in a crash"))
			case received.Verbose != "":
				fmt.Fprint(s.verbose, received.Verbose)
			default:
				bytesRead = received.BytesRead
				idle = 0
			}
		case <-ticker.C:
			elapsed += tick
			idle += tick
			if s.terminal != nil && elapsed >= quietStart {
				fmt.Fprintf(s.terminal, "%sReading the image: %d MiB in %d s", eraseLine, bytesRead>>20, elapsed/time.Second)
			}
		}
	}
	return report.Result{}, image.Damaged(work.Path, fmt.Errorf("reading it made no progress for %s", s.patience))
}

// startReader starts a reader that lives no longer than ctx, and returns its messages.
func startReader(ctx context.Context, work job) (<-chan message, error) {
	self, err := os.Executable()
	if err != nil {
		return nil, err
	}
	reader := exec.CommandContext(ctx, self, readerArgument)
	input, err := reader.StdinPipe()
	if err != nil {
		return nil, err
	}
	output, err := reader.StdoutPipe()
	if err != nil {
		return nil, err
	}
	if err := reader.Start(); err != nil {
		return nil, err
	}
	messages := make(chan message)
	go func() {
		defer close(messages)
		// Whatever goes wrong here shows as the lack of a result.
		_ = json.NewEncoder(input).Encode(work)
		decoder := json.NewDecoder(output)
		for {
			var received message
			if decoder.Decode(&received) != nil {
				break
			}
			messages <- received
		}
		_ = reader.Wait()
	}()
	return messages, nil
}
