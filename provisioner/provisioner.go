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

const cleanUpTimeout = 30 * time.Second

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

func (p *Provisioner) ConfigSpec() hcldec.ObjectSpec { return hclSpec(p.operation) }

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
	ctx, cancel := context.WithTimeoutCause(ctx, c.timeout(), tooSlow)
	defer cancel()
	s := &session{ui: ui, comm: comm, config: c, data: data}
	result, err := host.RunInGuest(ctx, c.request, s.runAgent)
	if err != nil {
		result = report.Failure(err)
	}
	// A cancellation is returned as it is, so that Packer can tell it from a failure.
	if !errors.Is(err, context.Canceled) {
		err = show(ui, result)
	}
	return errors.Join(err, result.Save(c.reportFile))
}

// runAgent uploads the guest program, runs it once, and removes it again.
func (s *session) runAgent(ctx context.Context, options map[string]any) (report.Result, error) {
	s.step, _ = options[spec.StepOption].(spec.Step)
	guest, err := detect(ctx, s)
	if err != nil {
		return report.Result{}, err
	}
	operation := s.config.request.Operation
	switch s.step {
	case spec.Keep:
		s.ui.Say("Keeping the install")
	case spec.Undo:
		s.ui.Say("Undoing the install")
	default:
		s.ui.Sayf("Running kubeletsvc %s on a %s guest", operation, guest.platform())
	}
	program, err := s.config.program(guest.platform())
	if err != nil {
		return report.Result{}, err
	}
	defer func() {
		// The options may hold secrets, so this runs even after a cancellation.
		ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), cleanUpTimeout)
		defer cancel()
		if err := guest.cleanUp(ctx); err != nil {
			s.ui.Errorf("Could not remove the staging folder: %v", err)
		}
	}()
	if err := guest.stage(ctx, program, report.ASCIIJSON(options)); err != nil {
		return report.Result{}, err
	}
	out, err := guest.execute(ctx, operation)
	if err != nil {
		return report.Result{}, err
	}
	return parseResult(out, s.step)
}
