// Package provisioner is the Packer front. It uploads the guest program, runs
// it, and reports its result.
package provisioner

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/hashicorp/hcl/v2/hcldec"
	packersdk "github.com/hashicorp/packer-plugin-sdk/packer"

	"github.com/kubeletsvc/packer-plugin-kubelet/internal/report"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/spec"
	"github.com/kubeletsvc/packer-plugin-kubelet/provisioner/payload"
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

func (p *Provisioner) Provision(ctx context.Context, ui packersdk.Ui, comm packersdk.Communicator, data map[string]any) error {
	c, err := decode(p.operation, p.raws, data)
	if err != nil {
		return err
	}
	ctx, cancel := context.WithTimeoutCause(ctx, c.timeout(), fmt.Errorf("the guest did not finish within timeout_minutes (%d)", c.timeoutMinutes))
	defer cancel()
	result, err := p.run(ctx, &session{ui: ui, comm: comm, config: c, data: data})
	if err != nil {
		result = report.Failure(err)
	} else if result.Error == "" {
		ui.Say(strings.TrimSpace(result.Text(false)))
	}
	if err == nil && result.ExitStatus() != report.ExitOK {
		err = errors.New(result.Summary())
	}
	return errors.Join(err, writeReport(c.reportFile, result))
}

// transport gets the guest program onto one kind of guest and runs it there.
type transport interface {
	platform() string
	// stage puts the program and its options in a private folder.
	stage(ctx context.Context, program payload.Program, options []byte) error
	execute(ctx context.Context, operation spec.Operation) (output, error)
	cleanUp(ctx context.Context) error
}

func (p *Provisioner) run(ctx context.Context, s *session) (result report.Result, err error) {
	guest, err := detect(ctx, s)
	if err != nil {
		return result, err
	}
	s.ui.Sayf("Running kubeletsvc %s on a %s guest", p.operation, guest.platform())
	var program payload.Program
	if s.config.guestBinary != "" {
		program, err = payload.FromFile(s.config.guestBinary)
	} else {
		program, err = payload.Embedded(guest.platform())
	}
	if err != nil {
		return result, err
	}
	defer func() {
		// The options may hold secrets, so this runs even after a cancellation.
		ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), cleanUpTimeout)
		defer cancel()
		if cleanErr := guest.cleanUp(ctx); cleanErr != nil {
			s.ui.Errorf("Could not remove the staging folder: %v", cleanErr)
		}
	}()
	if err := guest.stage(ctx, program, report.ASCIIJSON(s.config.guestOptions)); err != nil {
		return result, err
	}
	out, err := guest.execute(ctx, p.operation)
	if err != nil {
		return result, err
	}
	return parseResult(out)
}

func detect(ctx context.Context, s *session) (transport, error) {
	if s.data["ConnType"] != "winrm" {
		if guest, err := detectPOSIX(ctx, s); guest != nil || err != nil {
			return guest, err
		}
	}
	return detectWindows(ctx, s)
}

// parseResult believes only a whole result that agrees with the exit status.
// Around it there may be a login banner, or with a terminal, standard error.
func parseResult(out output) (report.Result, error) {
	var result report.Result
	_, rest, found := strings.Cut("\n"+strings.ReplaceAll(out.stdout, "\r", ""), "\n{\n")
	if !found || json.NewDecoder(strings.NewReader("{"+rest)).Decode(&result) != nil || result.Verdict == "" {
		return result, fmt.Errorf("the guest program gave no result: %w", out.failure())
	}
	if result.ExitStatus() == report.ExitOK && (out.status != 0 || result.Verdict != report.Wired) {
		return result, fmt.Errorf("the guest program's result cannot be trusted: %w", out.failure())
	}
	return result, nil
}

func writeReport(path string, result report.Result) error {
	if path == "" {
		return nil
	}
	err := os.MkdirAll(filepath.Dir(path), 0o755)
	if err == nil {
		err = os.WriteFile(path, result.Render(report.FormatOf(path), false), 0o644)
	}
	if err != nil {
		return fmt.Errorf("report_file: %w", err)
	}
	return nil
}
