package scm

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/kubeletsvc/packer-plugin-kubelet/internal/target"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/target/resource"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/target/winsys"
)

// watchedServices has a kubelet that may have crashed.
type watchedServices struct {
	winsys.Services
	crashed bool
}

func (s watchedServices) Crashed(name string) (bool, error) {
	return s.crashed && name == target.Service, nil
}

func TestSuspend(t *testing.T) {
	alone := Service{Service: target.Service, Config: &winsys.Service{BinPath: "k"}}
	noRecovery := Recovery{Service: target.Service}
	for _, c := range []struct {
		name         string
		dependencies []string
		recovery     winsys.Recovery
		crashed      bool
		want         []resource.Item
		isUnsafe     bool
	}{
		{name: "a plain service needs nothing"},
		{name: "no dependency is started", dependencies: []string{"containerd"}, want: []resource.Item{alone}},
		{name: "recovery is suspended", recovery: restartForever.Policy, want: []resource.Item{noRecovery}},
		{name: "a crash without recovery queues nothing", crashed: true},
		{
			name: "a crash may have queued a restart", crashed: true, recovery: restartForever.Policy,
			want: []resource.Item{noRecovery}, isUnsafe: true,
		},
	} {
		t.Run(c.name, func(t *testing.T) {
			settings := winsys.NewMemory(nil)
			service := &winsys.Service{BinPath: "k", Dependencies: c.dependencies}
			require.NoError(t, settings.SetService(t.Context(), target.Service, service))
			require.NoError(t, settings.SetRecovery(target.Service, c.recovery))
			suspension, err := controller{settings, watchedServices{crashed: c.crashed}}.Suspend()
			require.NoError(t, err)
			assert.Equal(t, c.want, suspension.Settings)
			assert.Equal(t, c.isUnsafe, suspension.Obstacle != "")
		})
	}
}
