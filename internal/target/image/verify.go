package image

import (
	"context"
	"errors"
	"fmt"
	"io"

	"github.com/kubeletsvc/packer-plugin-kubelet/internal/engine"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/report"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/service/registry"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/service/spec"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/target/image/format"
)

// verify is the reader's work.
func verify(work job, progress func(bytes int64), verbose io.Writer) report.Result {
	options, err := spec.Decode(spec.Verify, registry.Names(), work.Options)
	if err != nil {
		return report.Failure(err)
	}
	image, err := open(work.Path, progress)
	if err != nil {
		return failure(work.Path, err)
	}
	defer func() { _ = image.close() }() // Nothing was written, so nothing can be lost.
	request := engine.Request{Operation: spec.Verify, Spec: options, Verbose: verbose}
	return engine.RunOn(context.Background(), image.target, request)
}

// failure is the result for an image that is refused or damaged.
func failure(path string, err error) report.Result {
	if _, isRefused := errors.AsType[format.Refusal](err); isRefused {
		err = fmt.Errorf("root: %s: %w", path, err)
	} else {
		err = damaged(path, err)
	}
	result := report.Failure(err)
	result.Host = path
	return result
}

func damaged(path string, cause error) error {
	return fmt.Errorf("root: %s is damaged or cut short: %w; compare its checksum with the original's, or build it again",
		path, cause)
}
