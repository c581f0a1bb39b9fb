package host

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"time"

	"github.com/kubeletsvc/packer-plugin-kubelet/internal/engine"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/report"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/service/spec"
)

// settleTimeout allows for an upload of the agent over WinRM.
const settleTimeout = 10 * time.Minute

// Guest runs the agent once, on another machine, with these options. An error means that it gave no result.
type Guest func(ctx context.Context, options map[string]any) (report.Result, error)

// RunInGuest has a guest perform a request whose Options are meant for it. Templates never go there: the agent
// hands over a profile, they are judged against that here, and only then does the agent keep or undo an install.
func RunInGuest(ctx context.Context, request engine.Request, guest Guest) (report.Result, error) {
	options := maps.Clone(request.Options)
	for _, name := range spec.HostOptions {
		delete(options, name)
	}
	needsHost := request.Spec.KubeadmConfig.IsSet() || request.Spec.ProfileFile != ""
	if !needsHost || request.Operation == spec.Remove {
		return guest(ctx, options)
	}

	options[spec.StepOption] = spec.Describe
	described, err := guest(ctx, options)
	switch {
	case err != nil || described.Error != "":
		return described, err
	case described.Handover == nil:
		return report.Result{}, errors.New("the guest program gave no profile; use a guest_binary of this release")
	}
	result := engine.Finish(ctx, request, described)
	if !described.Handover.IsPending {
		return result, nil
	}

	step := spec.Keep
	if result.ExitStatus() != report.ExitOK || ctx.Err() != nil {
		step = spec.Undo
	}
	// An interrupt or a timeout must not leave the install half done.
	settling, cancel := context.WithTimeout(context.WithoutCancel(ctx), settleTimeout)
	defer cancel()
	// Only root says where the journal is. The other options may hold secrets, and are not sent again.
	settled, err := guest(settling, map[string]any{"root": options["root"], spec.StepOption: step})
	if err == nil && settled.Error != "" {
		err = errors.New(settled.Error)
	}
	if err != nil {
		return report.Result{}, fmt.Errorf("could not %s the install, which the next run will undo: %w", step, err)
	}
	if step == spec.Undo && ctx.Err() != nil {
		return report.Result{}, fmt.Errorf("interrupted, and the install was undone: %w", context.Cause(ctx))
	}
	result.RolledBack = settled.RolledBack
	return result, nil
}
