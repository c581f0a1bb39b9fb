package state

import (
	"os"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/kubeletsvc/packer-plugin-kubelet/internal/change/plan"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/finding"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/service/scm"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/target"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/target/winsys"
)

func windowsInMemory(t *testing.T) (*target.Writable, *winsys.Memory) {
	settings := winsys.NewMemory(nil)
	w := target.Folder(target.Windows, t.TempDir())
	require.NoError(t, os.Mkdir(w.Root+"/c", 0o755))
	w.Windows = settings
	w.Configure = settings
	return w, settings
}

func TestSuspendedRecoveryComesBackAfterAKill(t *testing.T) {
	restartForever := scm.Recovery{Service: target.Service, Policy: winsys.Recovery{
		Actions: []winsys.Action{{Type: winsys.Restart}},
	}}
	w, settings := windowsInMemory(t)
	require.NoError(t, restartForever.Apply(t.Context(), w))
	require.NoError(t, plan.NewJournal(w).ApplyTemporarily(t.Context(), scm.Recovery{Service: target.Service}))
	policy, err := settings.Recovery(target.Service)
	require.NoError(t, err)
	assert.Empty(t, policy.Actions)

	_, err = plan.Recover(t.Context(), w)
	require.NoError(t, err)
	policy, err = settings.Recovery(target.Service)
	require.NoError(t, err)
	assert.Equal(t, restartForever.Policy, policy)
}

func TestSuspendedDependenciesComeBackUnlessTheServiceWasEdited(t *testing.T) {
	whole := &winsys.Service{BinPath: `C:\k\ours.exe`, Dependencies: []string{"containerd"}}
	alone := &winsys.Service{BinPath: whole.BinPath}
	edited := &winsys.Service{BinPath: `C:\k\edited.exe`}
	for since, want := range map[*winsys.Service]*winsys.Service{alone: whole, edited: edited} {
		w, settings := windowsInMemory(t)
		require.NoError(t, settings.SetService(t.Context(), target.Service, whole))
		suspension := scm.Service{Service: target.Service, Config: alone}
		require.NoError(t, plan.NewJournal(w).ApplyTemporarily(t.Context(), suspension))
		require.NoError(t, settings.SetService(t.Context(), target.Service, since))
		_, err := plan.Recover(t.Context(), w)
		require.NoError(t, err)
		service, err := settings.Service(target.Service)
		require.NoError(t, err)
		assert.Equal(t, want, service)
	}
}

func TestUndoingAKilledRunKeepsAServiceThatWasEditedSince(t *testing.T) {
	ours := &winsys.Service{BinPath: `C:\k\ours.exe`}
	older := &winsys.Service{BinPath: `C:\k\older.exe`}
	edited := &winsys.Service{BinPath: `C:\k\edited.exe`}
	for _, c := range []struct {
		name                string
		before, since, want *winsys.Service
		firstFinding        finding.Code
	}{
		{"a new service is removed", nil, ours, nil, finding.RunInterrupted.Code},
		{"a changed service is put back", older, ours, older, finding.RunInterrupted.Code},
		{"another case is no edit", older, &winsys.Service{BinPath: `c:\K\Ours.exe`}, older, finding.RunInterrupted.Code},
		{"an edit of a new service is kept", nil, edited, edited, finding.FileKept.Code},
		{"an edit of a changed service is kept", older, edited, edited, finding.FileKept.Code},
		{"a deletion is kept", older, nil, nil, finding.FileKept.Code},
	} {
		t.Run(c.name, func(t *testing.T) {
			w, settings := windowsInMemory(t)
			require.NoError(t, settings.SetService(t.Context(), target.Service, c.before))
			p := plan.New(w.Target)
			require.NoError(t, p.Add(scm.Service{Service: target.Service, Config: ours}))
			require.NoError(t, plan.NewJournal(w).Apply(t.Context(), p.Changes...))
			require.NoError(t, settings.SetService(t.Context(), target.Service, c.since))

			findings, err := plan.Recover(t.Context(), w)
			require.NoError(t, err)
			assert.Equal(t, c.firstFinding, findings[0].Rule.Code)
			service, err := settings.Service(target.Service)
			require.NoError(t, err)
			assert.Equal(t, c.want, service)
		})
	}
}
