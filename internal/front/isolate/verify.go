package isolate

import (
	"context"
	"io"

	"github.com/kubeletsvc/packer-plugin-kubelet/internal/engine"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/front/host"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/report"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/service/registry"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/service/spec"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/target/image"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/template/manifest"
)

// verify is the reader's work.
func verify(work job, progress func(bytes int64), verbose io.Writer) report.Result {
	options, err := spec.Decode(spec.Verify, registry.Names(), work.Options)
	if err != nil {
		return report.Failure(err)
	}
	opened, err := image.Open(work.Path, progress)
	if err != nil {
		return failure(work.Path, err)
	}
	defer opened.Close()
	request := engine.Request{Operation: spec.Verify, Spec: options, Verbose: verbose}
	request, err = host.Prepare(request, func([]string, io.Reader) ([]manifest.Source, error) {
		return work.Templates, nil
	})
	if err != nil {
		return report.Failure(err)
	}
	return engine.RunOn(context.Background(), opened.Target, request)
}

// failure is the result for an image that is refused or damaged.
func failure(path string, err error) report.Result {
	result := report.Failure(err)
	result.Host = path
	return result
}
