package manager

import (
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/guest"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/plan"
)

func init() { plan.Register[ServiceState]() }

// ServiceState is a journal entry that starts or stops a service.
type ServiceState struct {
	Manager string `json:"manager"`
	Service string `json:"service"`
	Running bool   `json:"running"`
}

func (s ServiceState) Kind() string     { return "service state" }
func (s ServiceState) Name() string     { return s.Service }
func (s ServiceState) Describe() string { return s.Service }

func (s ServiceState) Observe(*guest.Guest) (plan.Item, error) { return s, nil }

func (s ServiceState) Apply(g *guest.Guest) error {
	// If the guest joined after a probe was killed, its services are no longer ours to stop.
	if !g.Booted || g.Joined() && !s.Running {
		return nil
	}
	m, err := Named(s.Manager)
	if err != nil {
		return err
	}
	if s.Running {
		// It may have been failing before, and may fail again. Only the attempt is owed.
		_ = m.Control(g).Start(s.Service)
		return nil
	}
	return m.Control(g).Stop(s.Service)
}
