// Package isolate verifies a disk image, a tar file or a mounted Windows drive in a second process, the reader,
// which is this program started again. The libraries that read images may crash, loop or exhaust memory on a damaged
// one, and Go can recover only from some crashes.
package isolate

import (
	"context"
	"fmt"
	"io"

	"github.com/kubeletsvc/packer-plugin-kubelet/internal/engine"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/front/host"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/report"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/service/spec"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/target/image"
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
			result = report.Failure(err)
			result.Host = path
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
	work := job{Path: path, Options: map[string]any{}, IsVerbose: request.Verbose != nil}
	for _, option := range new(spec.Spec).Options(spec.Verify, nil) {
		work.Options[option.Name] = request.Options[option.Name]
	}
	// The reader has no standard input of the user's, and bad templates should not wait for a long read.
	_, err := host.Prepare(request, func(entries []string, stdin io.Reader) (_ []manifest.Source, err error) {
		work.Templates, err = manifest.Load(entries, stdin)
		return work.Templates, err
	})
	if err != nil {
		return report.Result{}, err
	}
	var templatesSize int
	for _, source := range work.Templates {
		templatesSize += len(source.Content)
	}
	if work.IsVerbose {
		terminal = nil // The lines would garble each other.
	}
	return supervisor{patienceFor(templatesSize), terminal, request.Verbose}.run(ctx, work)
}
