package host

import (
	"context"
	"errors"

	"github.com/kubeletsvc/packer-plugin-kubelet/internal/engine"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/kubelet"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/report"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/target/tree"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/template/manifest"
)

// lint judges a request's templates without an image.
func lint(ctx context.Context, request engine.Request) report.Result {
	if !request.Spec.KubeadmConfig.IsSet() {
		return report.Failure(errors.New("name the files or folders of the templates, or - for standard input"))
	}
	templates, err := read(request, manifest.Load)
	if err != nil {
		return report.Failure(err)
	}
	judged, err := templates.Lint(ctx, kubelet.Version(request.Spec.KubeletVersion))
	if err != nil {
		return report.Failure(err)
	}
	result := report.Result{
		SchemaVersion: report.SchemaVersion, Method: report.Static, NoImage: true,
		Strict: request.Spec.Strict,
	}
	result.SetJudgement(judged.Ignoring(request.Spec, tree.Style{}))
	return result
}
