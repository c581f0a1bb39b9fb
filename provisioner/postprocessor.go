package provisioner

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/hashicorp/hcl/v2/hcldec"
	packersdk "github.com/hashicorp/packer-plugin-sdk/packer"

	"github.com/kubeletsvc/packer-plugin-kubelet/internal/engine"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/front/host"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/front/isolate"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/report"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/service/registry"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/service/spec"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/target/image"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/template/manifest"
)

// PostProcessor is "kubelet-verify" after the build: it verifies the disk file that the builder made.
type PostProcessor struct{ raws []any }

var _ packersdk.PostProcessor = (*PostProcessor)(nil)

// diskCheck is a post-processor block.
type diskCheck struct {
	request    engine.Request
	reportFile string
}

func (c *diskCheck) options() []spec.Option {
	return []spec.Option{{Name: "report_file", Value: spec.Text(&c.reportFile)}}
}

func (p *PostProcessor) ConfigSpec() hcldec.ObjectSpec {
	return objectSpec(append(new(spec.Spec).Options(spec.Verify, nil), new(diskCheck).options()...))
}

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

func (p *PostProcessor) decode(data map[string]any) (*diskCheck, error) {
	values, err := merge(p.raws, data)
	if err != nil {
		return &diskCheck{}, err
	}
	c := &diskCheck{request: engine.Request{Operation: spec.Verify, Options: values}}
	c.request.Spec, err = spec.Decode(spec.Verify, registry.Names(), values, c.options()...)
	problems := []error{err, spec.CheckReportFile(c.reportFile, values)}
	if method := report.Method(c.request.Spec.VerifyMethod); method == report.Live || method == report.Running {
		problems = append(problems, fmt.Errorf("verify_method: %s needs a booted guest; use the provisioner", method))
	}
	if c.request.Spec.Root == "/" {
		problems = append(problems, errors.New("root: / is the build host; leave it out to verify the artifact"))
	}
	_, err = host.Prepare(c.request, manifest.Load)
	return c, errors.Join(append(problems, err)...)
}

// PostProcess hands the artifact on as it is. Packer deletes the artifact of a
// post-processor that succeeds, unless it is told to keep it as firmly as here.
func (p *PostProcessor) PostProcess(
	ctx context.Context, ui packersdk.Ui, artifact packersdk.Artifact,
) (same packersdk.Artifact, keep, mustKeep bool, err error) {
	c, err := p.decode(generatedData(artifact))
	if err == nil {
		err = c.check(ctx, ui, artifact)
	}
	if err == nil {
		err = protectFromDestroy(artifact)
	}
	if err == nil {
		return artifact, true, true, nil
	}
	if where := rescue(artifact.Files(), c.request.Spec.Root, c.reportFile); where != "" {
		err = fmt.Errorf("%w\n%s", err, where)
	}
	return nil, true, true, err
}

// check verifies the artifact's disk and reports the result. It returns an error if that fails the build.
func (c *diskCheck) check(ctx context.Context, ui packersdk.Ui, artifact packersdk.Artifact) error {
	for _, file := range artifact.Files() {
		if err := spec.CheckReportFile(c.reportFile, map[string]any{"artifact": file}); err != nil {
			return err
		}
	}
	result := c.run(ctx, ui, artifact)
	return errors.Join(show(ui, result), result.Save(c.reportFile))
}

// generatedData returns the build variables, which a legacy template may use.
func generatedData(artifact packersdk.Artifact) map[string]any {
	data, _ := normalise(artifact.State("generated_data")).(map[string]any)
	return data
}

func (c *diskCheck) run(ctx context.Context, ui packersdk.Ui, artifact packersdk.Artifact) report.Result {
	if c.request.Spec.Root == "" {
		disk, err := diskOf(artifact.Files())
		if err != nil {
			return report.Failure(err)
		}
		c.request.Spec.Root = disk
	}
	ui.Sayf("Running kubeletsvc verify on %s", c.request.Spec.Root)
	return isolate.Runner(nil)(ctx, c.request)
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
