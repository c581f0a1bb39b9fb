// Package registry lists the service managers, and chooses one for a target.
package registry

import (
	"errors"
	"fmt"
	"slices"

	"github.com/kubeletsvc/packer-plugin-kubelet/internal/service/manager"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/service/nssm"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/service/spec"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/service/winservice"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/target"
)

// registered is in order of preference.
var registered = slices.Concat(linuxManagers, []manager.Manager{winservice.Manager{}, nssm.Manager{}})

// Names lists the values of service_manager, without auto.
func Names() []string {
	names := make([]string, len(registered))
	for i, m := range registered {
		names[i] = m.Name()
	}
	return names
}

// Named returns a manager whether or not any guest has it.
func Named(name string) (manager.Manager, error) {
	if at := slices.Index(Names(), name); at >= 0 {
		return registered[at], nil
	}
	return nil, fmt.Errorf("this build of kubeletsvc has no service manager named %q", name)
}

// Choose returns the manager that service_manager names, if the guest has it.
func Choose(t *target.Target, name string) (manager.Manager, error) {
	var likeliest manager.Manager
	strongest := manager.Unseen
	for _, m := range registered {
		if presence := m.Presence(t); presence > strongest {
			likeliest = m
			strongest = presence
		}
	}
	if name == spec.Auto {
		if likeliest == nil && t.Root != "" {
			return nil, fmt.Errorf("found no service manager in %s; set root to the folder that holds the image's "+
				"etc and usr, or set service_manager", t.Root)
		}
		if likeliest == nil || strongest < manager.Installed && t.Root == "" {
			return nil, errors.New("found no service manager on this guest; install one")
		}
		return likeliest, nil
	}
	m, err := Named(name)
	if err != nil {
		return nil, err
	}
	// An image tree may get its manager later, so it is refused only if it plainly has another.
	presence := m.Presence(t)
	if presence == strongest && (presence >= manager.Installed || t.Root != "") {
		return m, nil
	}
	if likeliest == nil || likeliest == m {
		return nil, fmt.Errorf("service_manager: this guest does not have %s; install it, or choose another", name)
	}
	return nil, fmt.Errorf("service_manager: this guest does not have %s; it uses %s, so choose that or auto",
		name, likeliest.Name())
}
