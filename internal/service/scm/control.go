package scm

import (
	"context"
	"errors"

	"github.com/kubeletsvc/packer-plugin-kubelet/internal/service/manager"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/target"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/target/winsys"
)

// controller has its Start and Stop from Services.
type controller struct {
	settings winsys.Reader
	winsys.Services
}

func (Base) Control(w *target.Writable) manager.Controller { return controller{w.Windows, w.Services} }

// Reload has nothing to do, because Windows reads a service's settings at each start.
func (controller) Reload(context.Context) error { return nil }

func (c controller) Status(_ context.Context, service string) (manager.Status, error) {
	running, err := c.Running(service)
	return manager.Status{Active: running}, err
}

// RecentOutput is empty, because Windows keeps no log of a service.
func (controller) RecentOutput(context.Context) string { return "" }

func (controller) ForcedStop(service string) string {
	return `taskkill /f /fi "SERVICES eq ` + service + `"`
}

// Suspend keeps Windows from starting other services with kubelet, and from restarting it after a trial that failed.
func (c controller) Suspend() (manager.Suspension, error) {
	var suspension manager.Suspension
	service, err := c.settings.Service(target.Service)
	if err != nil {
		return suspension, err
	}
	if service != nil && len(service.Dependencies) > 0 {
		alone := *service
		alone.Dependencies = nil
		suspension.Settings = append(suspension.Settings, Service{Service: target.Service, Config: &alone})
	}

	recovery, err := c.settings.Recovery(target.Service)
	if errors.Is(err, errors.ErrUnsupported) || err == nil && len(recovery.Actions) == 0 {
		return suspension, nil
	} else if err != nil {
		return suspension, err
	}
	suspension.Settings = append(suspension.Settings, Recovery{Service: target.Service})
	crashed, err := c.Crashed(target.Service)
	if crashed {
		suspension.Obstacle = "the service has crashed, so Windows may have queued a restart that nothing can cancel"
	}
	return suspension, err
}
