//go:build unix

package plan

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/kubeletsvc/packer-plugin-kubelet/internal/base/testkit"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/target"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/target/resource"
)

// install applies the items and stores a ledger of them, as the engine does.
func install(t *testing.T, w *target.Writable, items ...resource.Item) {
	ledger, err := LoadLedger(w.Target)
	require.NoError(t, err)
	p := planFor(t, w, items...)
	ledger, err = ledger.Record("systemd", w.Target, p.After, p.Changes)
	require.NoError(t, err)
	require.NoError(t, p.Add(ledger.File(w.Target)))
	j := NewJournal(w)
	require.NoError(t, j.Apply(t.Context(), p.Changes...))
	require.NoError(t, j.Commit())
}

// originalsOf returns what a removal would put back, if it kept everything that others have changed.
func originalsOf(t *testing.T, w *target.Writable) []resource.Item {
	ledger, err := LoadLedger(w.Target)
	require.NoError(t, err)
	originals, err := ledger.Originals(w.Target, func(resource.Item) bool { return true })
	require.NoError(t, err)
	return originals
}

func TestTheLedgerRemembersWhatWasThereFirst(t *testing.T) {
	w := imageWith(t, testkit.Tree{"/f": "theirs"})
	assert.Empty(t, originalsOf(t, w))
	install(t, w, textFile("/f", "first"), textFile("/d/new", "x"))
	install(t, w, textFile("/f", "second"))
	want := []resource.Item{
		resource.File{Path: "/d/new", Absent: true},
		resource.Dir{Path: "/d", Absent: true},
		textFile("/f", "theirs"),
	}
	assert.Equal(t, want, originalsOf(t, w))
}

func TestTheLedgerForgetsWhatIsBackAsItWas(t *testing.T) {
	w := imageWith(t, testkit.Tree{"/f": "theirs"})
	install(t, w, textFile("/f", "ours"))
	install(t, w, textFile("/f", "theirs"))
	assert.Empty(t, originalsOf(t, w))
}

func TestTheLedgerTellsAnEditFromAReplacement(t *testing.T) {
	const settings = "/kubeletsvc.json"
	for _, c := range []struct {
		name, since, original string
		foreign               bool
	}{
		{name: "an edit still needs our file", since: "launch " + settings + " # mine", original: "theirs"},
		{name: "a replacement does not", since: "upgraded", original: "upgraded", foreign: true},
		{name: "our name alone does not make it ours", since: "kubeletsvc", original: "kubeletsvc", foreign: true},
	} {
		t.Run(c.name, func(t *testing.T) {
			w := imageWith(t, testkit.Tree{"/script": "theirs"})
			ours := []resource.Item{textFile(settings, "{}"), textFile("/script", "launch "+settings)}
			install(t, w, ours...)
			testkit.Tree{"/script": c.since}.Write(t, w.Root)
			noSettings := resource.File{Path: settings, Absent: true}
			assert.Equal(t, []resource.Item{noSettings}, originalsOf(t, w))
			ledger, err := LoadLedger(w.Target)
			require.NoError(t, err)
			assert.Equal(t, c.foreign, ledger.IsForeign(w.Target, textFile("/script", c.since)))

			install(t, w, ours...)
			assert.Equal(t, []resource.Item{textFile("/script", c.original), noSettings}, originalsOf(t, w))
		})
	}
}
