package openrc

import (
	"context"
	"path"
	"slices"
	"strings"
	"time"

	"github.com/kubeletsvc/packer-plugin-kubelet/internal/base/faultinject"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/base/lazy"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/base/process"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/base/quote"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/service/manager"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/target"
)

// lockPatience is how long Stop waits for a start that still holds the service's lock.
const lockPatience = 15 * time.Second

// nothingToStop is how the two kinds of start-stop-daemon say that the process is gone.
var nothingToStop = lazy.Regexp(`none killed|no matching processes found`)

type controller struct{ w *target.Writable }

func (Manager) Control(w *target.Writable) manager.Controller { return controller{w} }

// Reload rebuilds the dependency cache, whose own check misses a change within the same second.
func (c controller) Reload(ctx context.Context) error {
	_, err := c.w.Command(ctx, "rc-update", "--update")
	return err
}

func (c controller) Status(_ context.Context, service string) (manager.Status, error) {
	return manager.Status{Active: c.isActive(service)}, nil
}

func (c controller) isActive(service string) bool {
	return slices.ContainsFunc([]string{"started", "starting", "stopping", "inactive"}, func(state string) bool {
		_, err := c.w.Files.Lstat(path.Join(stateDir, state, service))
		return err == nil
	})
}

// RecentOutput is empty, because OpenRC keeps no log of a service.
func (controller) RecentOutput(context.Context) string { return "" }

func (c controller) Start(ctx context.Context, service string) error {
	_, err := c.w.Command(ctx, "rc-service", service, "start")
	return err
}

func (c controller) Stop(ctx context.Context, service string) (err error) {
	process.Await(ctx, faultinject.Limit(lockPatience), func() (settled bool) {
		settled, err = c.tryStop(ctx, service)
		return settled
	})
	return err
}

// tryStop reports false if another command holds the service's lock, so that a later try may work.
func (c controller) tryStop(ctx context.Context, service string) (settled bool, err error) {
	if !c.isActive(service) {
		return true, nil
	}
	output, err := c.w.Command(ctx, "rc-service", "--nodeps", service, "stop")
	switch {
	case err == nil || !c.isActive(service):
		return true, nil
	case strings.Contains(output, "flock failed") || strings.Contains(output, "by something else"):
		return false, err
	}
	// OpenRC cannot stop a service whose process has died. It can only be told to forget it.
	status, _ := c.w.Command(ctx, "rc-service", service, "status") // It fails for a crashed service.
	if strings.Contains(status, "crashed") || nothingToStop().MatchString(output) {
		_, err = c.w.Command(ctx, "rc-service", service, "zap")
	}
	return true, err
}

func (controller) ForcedStop(service string) string {
	return "rc-service " + quote.Shell(service) + " zap"
}
