package probe

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/kubeletsvc/packer-plugin-kubelet/internal/base/testkit"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/change/plan"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/target"
)

func TestASwapIsUndoneUnlessANewerFileHasCome(t *testing.T) {
	substitute := swap{path: "/f", content: []byte(target.ProbeMark), mode: 0o644}
	log := swap{path: "/f", isLog: true}
	original := testkit.Tree{"/f": "original"}
	newer := testkit.Tree{"/f": "newer"}
	node := testkit.Tree{"/f": "newer", target.Kubeconfig: "joined"}
	none := testkit.Tree{}
	for _, c := range []struct {
		name                string
		swap                swap
		killed              bool
		before, since, want testkit.Tree
	}{
		{name: "a file", swap: substitute, before: original, want: original},
		{name: "no file", swap: substitute, want: none},
		{name: "another program wrote the file", swap: substitute, before: original, since: newer, want: newer},
		{name: "a trial's log", swap: log, before: original, since: newer, want: original},
		{name: "killed", swap: substitute, killed: true, before: original, want: original},
		{name: "killed with no file", swap: substitute, killed: true, want: none},
		{name: "killed and rewritten", swap: substitute, killed: true, before: original, since: newer, want: newer},
		{name: "killed and then first written", swap: substitute, killed: true, since: newer, want: newer},
		{name: "killed with a trial's log", swap: log, killed: true, before: original, since: newer, want: original},
		{name: "killed with a node's log", swap: log, killed: true, before: original, since: node, want: node},
	} {
		t.Run(c.name, func(t *testing.T) {
			w := folderWith(t, c.before)
			journal := plan.NewJournal(w)
			require.NoError(t, journal.ApplyTemporarily(t.Context(), c.swap))
			require.False(t, w.Files.Contains("/f", "original"))
			c.since.Write(t, w.Root)
			if c.killed {
				_, err := plan.Recover(t.Context(), w)
				require.NoError(t, err)
			} else {
				require.NoError(t, journal.Rollback(t.Context()))
			}
			assert.Equal(t, c.want, testkit.ReadTree(t, w.Root))
		})
	}
}

func TestUndoingASwapThatWasNeverMadeKeepsTheFile(t *testing.T) {
	files := testkit.Tree{"/f": "original"}
	w := folderWith(t, files)
	undo, err := swap{path: "/f"}.Observe(w.Target)
	require.NoError(t, err)
	require.NoError(t, undo.Apply(t.Context(), w))
	assert.Equal(t, files, testkit.ReadTree(t, w.Root))
}
