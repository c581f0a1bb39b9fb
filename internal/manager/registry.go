package manager

import (
	"errors"
	"fmt"
	"slices"

	"github.com/kubeletsvc/packer-plugin-kubelet/internal/guest"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/spec"
)

var registered []Manager

// Register adds managers. Where signs are equal, auto prefers the earlier one.
func Register(managers ...Manager) { registered = append(registered, managers...) }

// Names lists the values of service_manager, without auto.
func Names() []string {
	names := make([]string, len(registered))
	for i, m := range registered {
		names[i] = m.Name()
	}
	return names
}

// Named returns a manager whether or not any guest has it.
func Named(name string) (Manager, error) {
	if at := slices.Index(Names(), name); at >= 0 {
		return registered[at], nil
	}
	return nil, fmt.Errorf("this build of kubeletsvc has no service manager named %q", name)
}

// Choose returns the manager that service_manager names, if the guest has it.
func Choose(g *guest.Guest, name string) (Manager, error) {
	var likeliest Manager
	strongest := Unseen
	for _, m := range registered {
		if presence := m.Presence(g); presence > strongest {
			likeliest, strongest = m, presence
		}
	}
	if name == spec.Auto {
		if likeliest == nil || strongest < Installed && g.Root == "" {
			return nil, errors.New("found no service manager on this guest; install one, or in an image tree set service_manager")
		}
		return likeliest, nil
	}
	m, err := Named(name)
	if err != nil {
		return nil, err
	}
	// An image tree may get its manager later, so there only a rival counts against it.
	if presence := m.Presence(g); presence == strongest && (presence >= Installed || g.Root != "") {
		return m, nil
	}
	if likeliest == nil || likeliest == m {
		return nil, fmt.Errorf("service_manager: this guest does not have %s; install it, or choose another", name)
	}
	return nil, fmt.Errorf("service_manager: this guest does not have %s; it uses %s, so choose that or auto", name, likeliest.Name())
}
