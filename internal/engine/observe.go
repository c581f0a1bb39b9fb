package engine

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/kubeletsvc/packer-plugin-kubelet/internal/base/process"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/change/probe"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/finding"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/kubelet"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/kubelet/canary"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/report"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/service/manager"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/service/spec"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/start"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/target"
)

// observe gathers what a booted machine adds to its files, or what the probe saw when a profile was made.
func (r *run) observe(ctx context.Context, s *start.Start) (_ start.Evidence, err error) {
	evidence := start.Evidence{Run: r.w.Run, Validate: kubelet.Validate, Redefined: r.isRedefined}
	asked := r.askedMethod()
	switch {
	case r.profile != nil && r.Spec.VerifyMethod == string(report.Static):
		return start.Evidence{}, nil
	case r.profile != nil:
		return start.Evidence{Live: storedProbe(r.profile, s)}, nil
	case asked == report.Static:
		return evidence, nil
	}
	isManaged := manager.Runs(r.manager, r.w.Target)
	if isManaged {
		if evidence.Running, err = r.workingKubelet(ctx, s); err != nil {
			return evidence, err
		}
	}
	switch whyNotLive := r.whyNotLive(s, evidence.Running); {
	case asked == report.Live && whyNotLive != "":
		err = fmt.Errorf("verify_method: live is impossible: %s", whyNotLive)
	case asked == report.Running && evidence.Running == nil:
		err = errors.New("verify_method: running is impossible: no kubelet is running here; start it, or use static")
	case whyNotLive == "" && asked != spec.Passive:
		evidence.Live, err = r.probe(ctx, s)
	case isManaged && s.Joined && evidence.Running == nil:
		evidence.Outage, err = s.DescribeOutage(ctx, r.w.Target, r.manager.Control(r.w))
	}
	return evidence, err
}

// askedMethod is verify_method, except that a dry run never probes.
func (r *run) askedMethod() report.Method {
	asked := report.Method(r.Spec.VerifyMethod)
	neverProbes := asked == report.Running || asked == spec.Passive
	if r.DryRun && (r.Operation == spec.Install || !neverProbes) {
		return report.Static
	}
	return asked
}

func (r *run) whyNotLive(s *start.Start, running *process.Process) string {
	switch {
	case !manager.Runs(r.manager, r.w.Target):
		return r.manager.Name() + " is not running this guest, as in a chroot or an image tree; use static"
	case s.Joined:
		return "this node has joined a cluster, and a probe would interrupt it; use running or static"
	case running != nil:
		return "kubelet is running, and a probe would interrupt it; stop it, or use running or static"
	case len(s.Service.Kubelets) == 0:
		return "there is no kubelet for the recorder to stand in for; install kubelet, or set kubelet_path"
	case r.hasOldJournal && r.w.CheckPrivileges() == nil:
		return "an interrupted run has not been undone; use static"
	}
	return ""
}

// probe returns nil if a probe would be unsafe and the method is ours to choose.
func (r *run) probe(ctx context.Context, s *start.Start) (*canary.Trials, error) {
	if err := r.w.CheckPrivileges(); err != nil {
		return nil, fmt.Errorf("cannot run the live probe: %w; or set verify_method to static", err)
	}
	trials, err := probe.Run(ctx, r.w, r.journal, probe.Request{
		Manager:    r.manager,
		Definition: s.Service.OnCanary,
		Canary:     s.Service.Canary,
		Options:    r.Spec,
		OwnFlags:   s.FlagsFile.Content,
		Kubelets:   s.Service.Kubelets,
		Recorder:   r.Agent,
	})
	var unsafe probe.Unsafe
	switch {
	case !errors.As(err, &unsafe):
		return &trials, err
	case r.askedMethod() == report.Live:
		return nil, fmt.Errorf("verify_method: live is impossible: %w; use static", unsafe)
	}
	r.notes = append(r.notes, finding.ProbeSkipped.At(s.Service.Today.Origin,
		"The check is static, because %s.", unsafe).Fixf("Set verify_method to static to say that this is enough."))
	return nil, nil
}

const (
	// startGrace is how long a launcher may take to start kubelet.
	startGrace = 3 * time.Second
	// suspectProvingAge is how long a kubelet that has had to be restarted must live.
	// Some faults take that long to end it.
	suspectProvingAge = 20 * time.Second
)

// workingKubelet returns the kubelet that is running and staying up, or nil.
func (r *run) workingKubelet(ctx context.Context, s *start.Start) (*process.Process, error) {
	running, err := kubelet.Working(ctx, r.w.Target, s.Kubelet.Path)
	if err != nil || !s.Joined || running != nil && time.Since(running.Started) > suspectProvingAge {
		return running, err
	}
	// On a node the answer decides whether the run fails, so it is worth a longer look.
	status, err := r.manager.Control(r.w).Status(ctx, target.Service)
	switch {
	case err != nil:
		return nil, err
	case running == nil && status.Active && status.Failure == "":
		process.Await(ctx, startGrace, func() bool {
			running, err = kubelet.Working(ctx, r.w.Target, s.Kubelet.Path)
			return running != nil || err != nil
		})
	case running != nil && status.Restarts > 0 && !kubelet.Survives(ctx, *running, suspectProvingAge):
		running = nil
	}
	return running, err
}
