package provisioner

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/hashicorp/hcl/v2/hcldec"
	packersdk "github.com/hashicorp/packer-plugin-sdk/packer"

	"github.com/kubeletsvc/packer-plugin-kubelet/internal/engine"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/front/isolate"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/report"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/service/spec"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/target/image"
)

// PostProcessor is "kubelet-verify" after the build: it verifies the disk file that the builder made.
type PostProcessor struct{ raws []any }

var _ packersdk.PostProcessor = (*PostProcessor)(nil)

func (p *PostProcessor) ConfigSpec() hcldec.ObjectSpec { return hclSpec(spec.Verify) }

// Configure refuses bad options and templates before the build starts.
func (p *PostProcessor) Configure(raws ...any) error {
	isAfterBuild := p.raws != nil
	p.raws = raws
	// For an HCL template Packer calls this again once the disk is built, and would delete the disk after an error.
	// PostProcess finds the same error, and can keep the disk.
	if isAfterBuild {
		return nil
	}
	_, err := p.decode(nil)
	return err
}

func (p *PostProcessor) decode(data map[string]any) (engine.Request, error) {
	request, err := readBlock(spec.Verify, p.raws, data)
	if method := report.Method(request.Spec.VerifyMethod); method == report.Live || method == report.Running {
		err = errors.Join(err, fmt.Errorf("verify_method: %s needs a booted guest; use the provisioner", method))
	}
	if request.Spec.Root == "/" {
		err = errors.Join(err, errors.New("root: / is the build host; leave it out to verify the artifact"))
	}
	return request, withoutSecrets(err)
}

// PostProcess hands the artifact on as it is. Packer deletes the artifact of a
// post-processor that succeeds, unless it is told to keep it as firmly as here.
func (p *PostProcessor) PostProcess(
	ctx context.Context, ui packersdk.Ui, artifact packersdk.Artifact,
) (same packersdk.Artifact, keep, mustKeep bool, err error) {
	// A legacy template may use the build's variables.
	data, _ := normalise(artifact.State("generated_data")).(map[string]any)
	request, err := p.decode(data)
	if err == nil {
		err = checkDisk(ctx, ui, request, artifact.Files())
	}
	if err == nil {
		err = protectFromDestroy(artifact)
	}
	if err == nil {
		return artifact, true, true, nil
	}
	if where := rescue(artifact.Files(), append(request.Spec.ReportFiles, request.Spec.Root)...); where != "" {
		err = fmt.Errorf("%w\n%s", err, where)
	}
	return nil, true, true, err
}

// checkDisk verifies the disk among an artifact's files, and reports the result.
// It returns an error if that fails the build.
func checkDisk(ctx context.Context, ui packersdk.Ui, request engine.Request, files []string) (err error) {
	for _, file := range files {
		if err := request.Spec.ReportFiles.Spare(map[string]any{"artifact": file}); err != nil {
			return err
		}
	}
	if request.Spec.Root == "" {
		request.Spec.Root, err = diskOf(files)
	}
	var result report.Result
	if err != nil {
		result = report.Failure(err)
	} else {
		ui.Sayf("Running kubeletsvc verify on %s", request.Spec.Root)
		result = isolate.Runner(nil)(ctx, request)
	}
	return errors.Join(show(ui, result), result.Save(request.Spec.ReportFiles))
}

// diskOf picks the one disk among an artifact's files, which may also be checksums, manifests and firmware variables.
func diskOf(files []string) (string, error) {
	disks := image.Among(files)
	if len(files) == 1 && len(regularFiles(files)) == 1 {
		disks = files // Whatever it is, reading it gives the best message.
	}
	switch len(disks) {
	case 0:
		return "", errors.New("the artifact has no disk file on this machine; " +
			"set root to one, or use the provisioner kubelet-verify with a cloud builder")
	case 1:
		return disks[0], nil
	}
	return "", fmt.Errorf("the artifact has several disks (%s); set root to the one that boots", strings.Join(disks, ", "))
}
