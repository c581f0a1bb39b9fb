package probe

import (
	"os"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/kubeletsvc/packer-plugin-kubelet/internal/change/plan"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/finding"
)

func TestWhatAProbeUndoesOfOthersWorkIsKept(t *testing.T) {
	const archive = "/var/lib/kubeletsvc/undone-by-probe.tar"
	for _, c := range []struct{ name, meanwhile, kept string }{
		{name: "nothing"},
		{name: "a hook's file", meanwhile: "echo made > etc/kubernetes/hooked"},
		{name: "a log", meanwhile: "echo line > etc/kubernetes/a.log"},
		{name: "a copy of a file that is put back", meanwhile: "cp etc/env.d/a.env etc/kubernetes/copy"},
		{name: "another's new file", meanwhile: "echo precious > etc/kubernetes/new", kept: "precious"},
		{name: "another's edit", meanwhile: "echo precious > etc/env.d/a.env", kept: "precious"},
		{name: "an old file that a hook moved in", meanwhile: "mv etc/others etc/kubernetes/hooked", kept: "theirs"},
	} {
		t.Run(c.name, func(t *testing.T) {
			w := folderWith(t, kubeletsFiles)
			yesterday := time.Now().Add(-24 * time.Hour)
			require.NoError(t, os.Chtimes(w.Root+"/etc/others", yesterday, yesterday))
			b, journal := beginBackup(t, w)
			b.namedByHooks = map[string]bool{"/etc/kubernetes/hooked": true}
			runHook(t, w, c.meanwhile)
			require.NoError(t, journal.Rollback(t.Context()))

			content, err := w.Files.ReadFile(archive)
			if c.kept == "" {
				assert.ErrorIs(t, err, os.ErrNotExist)
				assert.Empty(t, journal.Notes)
				return
			}
			assert.Contains(t, string(content), c.kept)
			require.Len(t, journal.Notes, 1)
			assert.Equal(t, finding.FileKept.Code, journal.Notes[0].Rule.Code)
			assert.False(t, w.Files.Exists(plan.JournalPath(w.Target)))
		})
	}
}
