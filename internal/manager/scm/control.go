package scm

import (
	"slices"

	"github.com/kubeletsvc/packer-plugin-kubelet/internal/guest"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/manager"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/winsys"
)

// controller has its Start and Stop from the system.
type controller struct{ winsys.System }

func (Base) Control(g *guest.Guest) manager.Controller { return controller{g.Windows} }

func (controller) Reload() error { return nil }

func (c controller) Status(service string) (manager.Status, error) {
	running, err := c.Running(service)
	return manager.Status{Active: running}, err
}

func (c controller) IdleDependencies() ([]string, error) {
	names := []string{guest.Service}
	for i := 0; i < len(names); i++ {
		service, err := c.Service(names[i])
		if err != nil {
			return nil, err
		}
		if service == nil {
			continue
		}
		for _, name := range service.Dependencies {
			if running, err := c.Running(name); err == nil && !running && !slices.ContainsFunc(names, equalFold(name)) {
				names = append(names, name)
			}
		}
	}
	return names[1:], nil
}
