// Package isolate verifies a disk image, a tar file or a mounted Windows drive in a second process, the reader,
// which is this program started again. The libraries that read images may crash, loop or exhaust memory on a damaged
// one, and Go can recover only from some crashes.
package isolate

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"time"

	"github.com/kubeletsvc/packer-plugin-kubelet/internal/engine"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/front/host"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/report"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/service/spec"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/target/image"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/target/image/format"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/target/profile"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/template/manifest"
)

// Runner returns what the full program uses in place of engine.Run. It shows a long read's progress
// on the terminal, which may be nil. The program's main function must begin with ServeIfReader.
func Runner(terminal io.Writer) engine.Runner {
	return func(ctx context.Context, request engine.Request) report.Result {
		path, isImage := image.Locate(request.Spec.Root)
		if !isImage || profile.Recognises(path) {
			if err := image.CheckIsNoOutputFolder(request.Spec.Root); err != nil {
				return report.Failure(err)
			}
			return host.Run(ctx, request)
		}
		result, err := verifyInReader(ctx, path, request, terminal)
		if err != nil {
			return report.FailureOf(path, err)
		}
		return result
	}
}

func verifyInReader(
	ctx context.Context, path string, request engine.Request, terminal io.Writer,
) (report.Result, error) {
	if request.Operation != spec.Verify {
		return report.Result{}, fmt.Errorf("root: a disk image, a tar file or a Windows drive can only be verified; "+
			"run %s in the booted guest, or on a mounted Linux tree", request.Operation)
	}
	if err := image.CheckReadable(path); err != nil {
		return report.Result{}, fmt.Errorf("root: %w", err)
	}
	work := job{Path: path, Options: map[string]any{}, Patience: 30 * time.Second, IsVerbose: request.Verbose != nil}
	// Progress and verbose lines would garble each other.
	work.ShowsProgress = terminal != nil && !work.IsVerbose
	for _, option := range new(spec.Spec).Options(spec.Verify, nil) {
		work.Options[option.Name] = request.Options[option.Name]
	}
	delete(work.Options, "report_file") // The caller writes it.
	// The reader has no standard input of the user's, and bad templates should not wait for a long read.
	_, err := host.Prepare(request, func(entries []string, stdin io.Reader) (_ []manifest.Source, err error) {
		work.Templates, err = manifest.Load(entries, stdin)
		return work.Templates, err
	})
	if err != nil {
		return report.Result{}, err
	}
	// Predicting joins reads nothing new, so large templates need more patience.
	const bytesPerSecond = 20_000
	for _, source := range work.Templates {
		work.Patience += time.Duration(len(source.Content)) * time.Second / bytesPerSecond
	}
	return work.inReader(ctx, cmp.Or(request.Verbose, terminal))
}

// job goes to the reader as JSON.
type job struct {
	Path    string
	Options map[string]any
	// Templates are the sources of kubeadm_config.
	Templates []manifest.Source
	// Patience is how long the reader may go without reading more of the image.
	Patience                 time.Duration
	IsVerbose, ShowsProgress bool
}

// message comes from the reader as JSON. It has text for the user, except that the last one has the result.
type message struct {
	Text   string
	Result *report.Result
}

// inReader has a reader do the job, and passes its text on to log, which may be nil if the job asks for none.
func (work job) inReader(ctx context.Context, log io.Writer) (report.Result, error) {
	self, selfErr := os.Executable()
	reader := exec.CommandContext(ctx, self, readerArgument)
	input, inputErr := reader.StdinPipe()
	output, outputErr := reader.StdoutPipe()
	if err := cmp.Or(selfErr, inputErr, outputErr, reader.Start()); err != nil {
		return report.Result{}, fmt.Errorf("starting the process that reads the image: %w", err)
	}
	// Whatever goes wrong from here on shows as the lack of a result.
	_ = json.NewEncoder(input).Encode(work)
	messages := json.NewDecoder(output)
	var received message
	var hasPrinted bool
	for messages.Decode(&received) == nil && received.Result == nil {
		fmt.Fprint(log, received.Text)
		hasPrinted = true
	}
	_ = reader.Process.Kill()
	_ = reader.Wait()
	if work.ShowsProgress && hasPrinted {
		fmt.Fprint(log, eraseLine)
	}
	switch {
	case received.Result != nil:
		return *received.Result, nil
	case ctx.Err() != nil:
		return report.Result{}, fmt.Errorf("interrupted (%w)", context.Cause(ctx))
	}
	return report.Result{}, format.Damaged(work.Path, errors.New("reading it ended in a crash"))
}
