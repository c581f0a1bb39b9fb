package engine

import (
	"context"
	"time"

	"github.com/kubeletsvc/packer-plugin-kubelet/internal/base/process"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/kubelet"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/start"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/target"
)

const (
	// startGrace is how long a launcher may take to start kubelet.
	startGrace = 3 * time.Second
	// suspectProvingAge is how long a kubelet that has had to be restarted must live.
	// Some faults take that long to end it.
	suspectProvingAge = 20 * time.Second
)

// workingKubelet returns the kubelet that is running and staying up, or nil.
func (r *run) workingKubelet(ctx context.Context, sub subject, s *start.Start) (*process.Process, error) {
	running, err := kubelet.Working(ctx, sub.target, s.Kubelet.Path)
	if err != nil || !s.Joined || running != nil && time.Since(running.Started) > suspectProvingAge {
		return running, err
	}
	// On a node the answer decides whether the run fails, so it is worth a longer look.
	status, err := sub.manager.Control(r.w).Status(ctx, target.Service)
	switch {
	case err != nil:
		return nil, err
	case running == nil && status.Active && status.Failure == "":
		process.Await(ctx, startGrace, func() bool {
			running, err = kubelet.Working(ctx, sub.target, s.Kubelet.Path)
			return running != nil || err != nil
		})
	case running != nil && status.Restarts > 0 && !kubelet.Survives(ctx, *running, suspectProvingAge):
		running = nil
	}
	return running, err
}
