package engine

import (
	"context"
	"errors"
	"fmt"

	"github.com/kubeletsvc/packer-plugin-kubelet/internal/report"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/service/manager"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/service/registry"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/service/spec"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/start"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/target"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/target/profile"
)

// runOnProfile performs a request whose root is a profile.
func runOnProfile(ctx context.Context, request Request) report.Result {
	name := request.Spec.Root
	p, err := profile.Read(name)
	switch {
	case err != nil:
	case request.Operation != spec.Verify:
		err = fmt.Errorf("a profile can only be verified; run %s in the guest", request.Operation)
	case request.Spec.ProfileFile != "":
		err = errors.New("this is a profile already; leave out profile_file, or set root to the image")
	}
	if err != nil {
		result := report.Failure(fmt.Errorf("root: %s: %w", name, err))
		result.Host = name
		return result
	}
	r := &run{Request: request, profile: p}
	return r.on(ctx, p.Target(name))
}

// chooseManager prefers the one that was seen running the guest from which a profile was made.
func (r *run) chooseManager() (manager.Manager, error) {
	asked := r.Spec.ServiceManager
	if r.profile != nil && r.profile.System.ServiceManager != "" && (asked == spec.Auto || r.isFinishing) {
		return registry.Named(r.profile.System.ServiceManager)
	}
	return registry.Choose(r.w.Target, asked)
}

// observeProfile gives a start what the probe saw when the profile was made.
func (r *run) observeProfile(s *start.Start) (start.Evidence, error) {
	if r.Spec.VerifyMethod == string(report.Static) {
		return start.Evidence{}, nil
	}
	return start.Evidence{Live: storedProbe(r.profile, s)}, nil
}

// notCollected returns a blind spot for each thing that the checks have asked of a profile in vain.
func notCollected(t *target.Target) []target.BlindSpot {
	var spots []target.BlindSpot
	for _, name := range t.NotCollected.Take() {
		spots = append(spots, target.BlindSpot{
			File:       name,
			Reason:     "The checks need this, and it was not collected in the profile.",
			Fix:        "Write the profile again with this release and with this run's options, or verify the image.",
			Unreadable: true,
		})
	}
	return spots
}
