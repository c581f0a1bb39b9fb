//go:build unix

package plan

import (
	"context"
	"io/fs"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/kubeletsvc/packer-plugin-kubelet/internal/base/testkit"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/target"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/target/resource"
)

var (
	beforeRun = testkit.Tree{"/changed": "old", "/removed": "old"}
	afterRun  = testkit.Tree{"/changed": "new", "/made/file": "new"}
)

// beginRun takes an image from beforeRun to afterRun, and leaves the journal open.
func beginRun(t *testing.T) (*target.Writable, *Journal) {
	w := imageWith(t, beforeRun)
	removed := resource.File{Path: "/removed", Absent: true}
	p := planFor(t, w, textFile("/changed", "new"), removed, textFile("/made/file", "new"))
	j := NewJournal(w)
	require.NoError(t, j.Apply(t.Context(), p.Changes...))
	require.True(t, w.Files.Exists(JournalPath(w.Target)))
	return w, j
}

func TestCommitLeavesOnlyTheChanges(t *testing.T) {
	w, j := beginRun(t)
	require.NoError(t, j.Commit())
	assert.Equal(t, afterRun, testkit.ReadTree(t, w.Root))
}

func TestRollbackLeavesNothingEvenWhenCancelled(t *testing.T) {
	w, j := beginRun(t)
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	assert.ErrorIs(t, j.ApplyTemporarily(ctx, textFile("/late", "x")), context.Canceled)
	assert.False(t, w.Files.Exists("/late"))

	require.NoError(t, j.Rollback(ctx))
	assert.Equal(t, beforeRun, testkit.ReadTree(t, w.Root))
}

func TestUnwindingStopsAtTheMark(t *testing.T) {
	w, j := beginRun(t)
	mark := j.Mark()
	require.NoError(t, j.ApplyTemporarily(t.Context(), textFile("/changed", "for a while")))
	require.True(t, w.Files.Contains("/changed", "for a while"))
	require.NoError(t, j.UnwindTo(t.Context(), mark))
	require.NoError(t, j.Commit())
	assert.Equal(t, afterRun, testkit.ReadTree(t, w.Root))
}

func TestNothingChangesIfTheJournalCannotBeWritten(t *testing.T) {
	files := testkit.Tree{"/var": "a file in the folder's place"}
	w := imageWith(t, files)
	j := NewJournal(w)
	assert.ErrorContains(t, j.Apply(t.Context(), planFor(t, w, textFile("/f", "x")).Changes...), "writing the journal")
	require.NoError(t, j.Rollback(t.Context()))
	assert.Equal(t, files, testkit.ReadTree(t, w.Root))
}

func TestTheJournalIsPrivate(t *testing.T) {
	w, _ := beginRun(t)
	info, err := w.Files.Stat(JournalPath(w.Target))
	require.NoError(t, err)
	assert.Equal(t, fs.FileMode(0o600), info.Mode, "it holds copies of others' files")
}
