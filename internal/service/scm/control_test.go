package scm

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/kubeletsvc/packer-plugin-kubelet/internal/change/plan"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/service/manager"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/target"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/target/winsys"
)

// watchedServices has one service that runs, and a kubelet that may have crashed.
type watchedServices struct {
	winsys.Services
	running string
	crashed bool
}

func (s watchedServices) Running(name string) (bool, error) { return name == s.running, nil }
func (s watchedServices) Crashed(name string) (bool, error) {
	return s.crashed && name == target.Service, nil
}

func TestFootprint(t *testing.T) {
	bothIdle := []manager.IdleService{{Name: "containerd"}, {Name: "hns"}}
	noRecovery := []plan.Item{Recovery{Service: target.Service}}
	for _, c := range []struct {
		name     string
		services watchedServices
		recovery winsys.Recovery
		named    []string
		want     manager.Footprint
	}{
		{name: "stopped dependencies, each before its own", want: manager.Footprint{Idle: bothIdle}},
		{
			name: "a running dependency is not touched", services: watchedServices{running: "hns"},
			want: manager.Footprint{Idle: bothIdle[:1]},
		},
		{
			name: "a hook may stop a service that it names", services: watchedServices{running: "hns"},
			named: []string{"stop", "hns"},
			want:  manager.Footprint{Idle: bothIdle[:1], Active: []string{"hns"}},
		},
		{
			name: "recovery is suspended", recovery: restartForever.Policy,
			want: manager.Footprint{Idle: bothIdle, Suspended: noRecovery},
		},
		{
			name: "a crash without recovery queues nothing", services: watchedServices{crashed: true},
			want: manager.Footprint{Idle: bothIdle},
		},
		{
			name: "a crash may have queued a restart", services: watchedServices{crashed: true},
			recovery: restartForever.Policy,
			want: manager.Footprint{
				Idle:      bothIdle,
				Suspended: noRecovery,
				Obstacle:  "the service has crashed, so Windows may have queued a restart that nothing can cancel",
			},
		},
	} {
		t.Run(c.name, func(t *testing.T) {
			settings := winsys.NewMemory(nil)
			for name, dependencies := range map[string][]string{
				target.Service: {"containerd", "+group"},
				"containerd":   {"hns"},
				"hns":          {"Containerd"},
			} {
				require.NoError(t, settings.SetService(t.Context(), name, &winsys.Service{Dependencies: dependencies}))
			}
			require.NoError(t, settings.SetRecovery(target.Service, c.recovery))
			footprint, err := controller{settings, c.services}.Footprint(t.Context(), c.named)
			require.NoError(t, err)
			assert.Equal(t, c.want, footprint)
		})
	}
}
