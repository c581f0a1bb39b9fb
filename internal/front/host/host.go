// Package host does what only the build host can, because only it reads templates. The agent never links it.
package host

import (
	"context"
	"errors"
	"fmt"
	"io"

	"github.com/kubeletsvc/packer-plugin-kubelet/internal/engine"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/kubelet"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/report"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/service/spec"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/target"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/target/profile"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/target/tree"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/template/join"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/template/manifest"
)

// Loader turns the entries of kubeadm_config into sources, as manifest.Load does.
type Loader func(entries []string, stdin io.Reader) ([]manifest.Source, error)

// Prepare gives a request its templates. It refuses bad input before a guest is touched or a disk is read.
func Prepare(request engine.Request, load Loader) (engine.Request, error) {
	if request.Operation == spec.Remove {
		return request, nil
	}
	if err := profile.CheckDestination(request.Spec.ProfileFile); err != nil {
		return request, fmt.Errorf("profile_file: %w", err)
	}
	if !request.Spec.KubeadmConfig.IsSet() {
		return request, nil
	}
	all, err := read(request, load)
	if err != nil {
		return request, fmt.Errorf("kubeadm_config: %w", err)
	}
	request.Templates = func(os target.OS) (engine.Templates, error) { return all.For(os) }
	return request, nil
}

func read(request engine.Request, load Loader) (*join.Templates, error) {
	sources, err := load(request.Spec.KubeadmConfig, request.Stdin)
	if err != nil {
		return nil, err
	}
	return join.Read(sources, request.Spec.KubeadmConfigNames)
}

// Run is engine.Run with templates, and with lint.
func Run(ctx context.Context, request engine.Request) report.Result {
	if request.Operation == spec.Lint {
		return lint(ctx, request)
	}
	request, err := Prepare(request, manifest.Load)
	if err != nil {
		return report.Failure(err)
	}
	result := engine.Run(ctx, request)
	judgesThisMachine := request.Operation == spec.Verify && request.Spec.Root == "" && request.Templates != nil
	if judgesThisMachine && target.ThisMachine().FindProgram("kubelet") == "" && result.Kubelet == "" {
		const hint = "Without --root, verify judges this machine, which has no kubelet. " +
			"To check templates without an image, run kubeletsvc lint."
		if result.Error != "" {
			result.Error += "\n" + hint
		} else {
			result.StartupNote = hint
		}
	}
	return result
}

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
