// Package provisioner is the Packer front. It uploads the guest program, runs
// it, and reports its result.
package provisioner

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/hashicorp/hcl/v2/hcldec"
	packersdk "github.com/hashicorp/packer-plugin-sdk/packer"

	"github.com/kubeletsvc/packer-plugin-kubelet/internal/front/host"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/report"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/service/spec"
)

// Provisioner is "kubelet" or "kubelet-verify".
type Provisioner struct {
	operation spec.Operation
	raws      []any
}

var _ packersdk.Provisioner = (*Provisioner)(nil)

// NewInstall returns the provisioner that installs the service and then verifies it.
func NewInstall() *Provisioner { return &Provisioner{operation: spec.Install} }

// NewVerify returns the provisioner that only verifies.
func NewVerify() *Provisioner { return &Provisioner{operation: spec.Verify} }

func (p *Provisioner) ConfigSpec() hcldec.ObjectSpec {
	return hclSpec(p.operation, new(config).options(nil, new(channel))...)
}

func (p *Provisioner) Prepare(raws ...any) error {
	p.raws = raws
	_, err := decode(p.operation, raws, nil)
	return err
}

func (p *Provisioner) Provision(
	ctx context.Context, ui packersdk.Ui, comm packersdk.Communicator, data map[string]any,
) error {
	c, err := decode(p.operation, p.raws, data)
	if err != nil {
		return err
	}
	tooSlow := fmt.Errorf("the guest did not finish within timeout_minutes (%d)", c.timeoutMinutes)
	ctx, cancel := context.WithTimeoutCause(ctx, time.Duration(c.timeoutMinutes)*time.Minute, tooSlow)
	defer cancel()
	guest := func(ctx context.Context, options map[string]any) (report.Result, error) {
		s := &session{ui: ui, comm: comm, config: c, data: data}
		return s.runAgent(ctx, options)
	}
	result, err := host.RunInGuest(ctx, c.request, guest)
	if err != nil {
		result = report.Failure(err)
	}
	// A cancellation is returned as it is, so that Packer can tell it from a failure.
	if !errors.Is(err, context.Canceled) {
		err = show(ui, result)
	}
	return errors.Join(err, result.Save(c.request.Spec.ReportFiles))
}
