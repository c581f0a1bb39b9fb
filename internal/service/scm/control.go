package scm

import (
	"context"
	"errors"
	"slices"
	"strings"

	"github.com/kubeletsvc/packer-plugin-kubelet/internal/change/plan"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/service/manager"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/target"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/target/winsys"
)

type controller struct {
	settings winsys.Reader
	services winsys.Services
}

func (Base) Control(w *target.Writable) manager.Controller { return controller{w.Windows, w.Services} }

// Reload has nothing to do, because Windows reads a service's settings at each start.
func (controller) Reload(context.Context) error { return nil }

func (c controller) Status(_ context.Context, service string) (manager.Status, error) {
	running, err := c.services.Running(service)
	return manager.Status{Active: running}, err
}

// RecentOutput is empty, because Windows keeps no log of a service.
func (controller) RecentOutput(context.Context) string { return "" }

func (c controller) Start(ctx context.Context, service string) error {
	return c.services.Start(ctx, service)
}

func (c controller) Stop(ctx context.Context, service string) error {
	return c.services.Stop(ctx, service)
}

func (controller) ForcedStop(service string) string {
	return `taskkill /f /fi "SERVICES eq ` + service + `"`
}

func (c controller) Footprint(_ context.Context, named []string) (manager.Footprint, error) {
	var footprint manager.Footprint
	names := append([]string{target.Service}, named...)
	for i := 0; i < len(names); i++ {
		name := names[i]
		if slices.ContainsFunc(names[:i], func(other string) bool { return strings.EqualFold(other, name) }) {
			continue
		}
		service, err := c.settings.Service(name)
		if err != nil || service == nil {
			continue // A word that names no service, or a group of services.
		}
		running, err := c.services.Running(name)
		switch {
		case err != nil:
			return footprint, err
		case i > 0 && running && slices.Contains(named, name):
			footprint.Active = append(footprint.Active, name)
		case i > 0 && !running:
			footprint.Idle = append(footprint.Idle, manager.IdleService{Name: name})
		}
		names = append(names, service.Dependencies...)
	}
	return footprint, c.allowForRecovery(&footprint)
}

// allowForRecovery keeps Windows from restarting the service behind a trial's back.
func (c controller) allowForRecovery(footprint *manager.Footprint) error {
	recovery, err := c.settings.Recovery(target.Service)
	if errors.Is(err, errors.ErrUnsupported) || err == nil && len(recovery.Actions) == 0 {
		return nil
	} else if err != nil {
		return err
	}
	// A trial that fails must not queue a restart, which would later start the real kubelet.
	footprint.Suspended = []plan.Item{Recovery{Service: target.Service}}
	crashed, err := c.services.Crashed(target.Service)
	if crashed {
		footprint.Obstacle = "the service has crashed, so Windows may have queued a restart that nothing can cancel"
	}
	return err
}
