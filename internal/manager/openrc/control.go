package openrc

import (
	"path"
	"slices"
	"strings"

	"github.com/kubeletsvc/packer-plugin-kubelet/internal/guest"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/manager"
)

type controller struct{ g *guest.Guest }

func (Manager) Control(g *guest.Guest) manager.Controller { return controller{g} }

// Reload rebuilds the dependency cache, whose own check misses a change within the same second.
func (c controller) Reload() error {
	_, err := c.g.Command("rc-update", "--update")
	return err
}

func (c controller) Status(service string) (manager.Status, error) {
	return manager.Status{Active: c.isActive(service)}, nil
}

func (c controller) isActive(service string) bool {
	return slices.ContainsFunc([]string{"started", "starting", "stopping", "inactive"}, func(state string) bool {
		_, err := c.g.Files.Lstat(path.Join(stateDir, state, service))
		return err == nil
	})
}

func (c controller) Start(service string) error {
	_, err := c.g.Command("rc-service", service, "start")
	return err
}

func (c controller) Stop(service string) error {
	if !c.isActive(service) {
		return nil
	}
	_, err := c.g.Command("rc-service", "--nodeps", service, "stop")
	return err
}

func (c controller) IdleDependencies() ([]string, error) {
	var idle []string
	for _, kind := range []string{"ineed", "iwant", "iuse"} {
		// A script that cannot answer cannot start anything either.
		output, _ := c.g.Command("rc-service", guest.Service, kind)
		for name := range strings.FieldsSeq(output) {
			if name != guest.Service && !slices.Contains(idle, name) && c.g.Files.IsExecutable("/etc/init.d/"+name) && !c.isActive(name) {
				idle = append(idle, name)
			}
		}
	}
	// OpenRC lists them in starting order.
	slices.Reverse(idle)
	return idle, nil
}
