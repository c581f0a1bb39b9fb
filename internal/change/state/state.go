// Package state lets journals and ledgers hold the state of services: whether one runs, and its settings on Windows.
package state

import (
	"context"

	"github.com/kubeletsvc/packer-plugin-kubelet/internal/base/pos"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/change/plan"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/change/stored"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/finding"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/service/manager"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/service/registry"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/target"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/target/resource"
)

// Service is a journal step that starts or stops a service.
type Service struct {
	Manager string
	Service string
	Running bool

	// lastTry reports a failure to stop as a note, so that it cannot block later runs.
	lastTry bool
}

func init() {
	save := func(s Service) stored.ServiceStateV1 {
		return stored.ServiceStateV1{Manager: s.Manager, Service: s.Service, Running: s.Running}
	}
	load := func(s stored.ServiceStateV1) (Service, error) {
		return Service{Manager: s.Manager, Service: s.Service, Running: s.Running}, nil
	}
	plan.Register(save, load, target.Linux, target.Windows)
}

func (s Service) Kind() string     { return stored.ServiceStateKind }
func (s Service) Name() string     { return s.Service }
func (s Service) Describe() string { return s.Service }

func (s Service) Observe(*target.Target) (resource.Item, error) { return s, nil }

// Cautiously never stops a service of a node that has joined, since the node now needs it.
func (s Service) Cautiously(joinedSince bool) resource.Item {
	if joinedSince && !s.Running {
		return nil
	}
	s.lastTry = true
	return s
}

func (s Service) Apply(ctx context.Context, w *target.Writable) error {
	m, err := registry.Named(s.Manager)
	if err != nil || !manager.Runs(m, w.Target) {
		return nil // No such manager runs here, so it has no service to start or stop.
	}
	control := m.Control(w)
	if s.Running {
		// Ignore start errors, because the service may have been failing already.
		_ = control.Start(ctx, s.Service)
		return nil
	}
	err = control.Stop(ctx, s.Service)
	if err == nil || !s.lastTry {
		return err
	}
	return plan.Note{Finding: finding.RunInterrupted.At(pos.Origin{},
		"An interrupted run started %s, which could not be stopped again: %v.", s.Service, err).
		Possible().Fixf("Run %s.", control.ForcedStop(s.Service))}
}
