//go:build unix

package plan

import (
	"os"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/sys/unix"

	"github.com/kubeletsvc/packer-plugin-kubelet/internal/base/testkit"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/target"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/target/resource"
)

// recoverOn returns the code and the file of each finding. The journal's own path is left out.
func recoverOn(t *testing.T, w *target.Writable) []string {
	findings, err := Recover(t.Context(), w)
	require.NoError(t, err)
	var notes []string
	for _, each := range findings {
		notes = append(notes, strings.TrimSuffix(string(each.Rule.Code)+" "+each.At.File, " "+JournalPath(w.Target)))
	}
	return notes
}

func TestRecoveryKeepsNewerWork(t *testing.T) {
	for _, c := range []struct {
		name        string
		since, want testkit.Tree
		notes       []string
	}{
		{name: "nothing has happened since", want: beforeRun, notes: []string{"run-interrupted"}},
		{
			name:  "a step had not been taken yet",
			since: testkit.Tree{"/changed": "old"},
			want:  beforeRun,
			notes: []string{"run-interrupted"},
		},
		{
			name:  "a changed file was edited",
			since: testkit.Tree{"/changed": "mine"},
			want:  testkit.Tree{"/changed": "mine", "/removed": "old"},
			notes: []string{"file-kept /changed", "run-interrupted"},
		},
		{
			name:  "a new file was edited",
			since: testkit.Tree{"/made/file": "mine"},
			want:  testkit.Tree{"/changed": "old", "/removed": "old", "/made/file": "mine"},
			notes: []string{"file-kept /made/file", "run-interrupted"},
		},
		{
			name:  "a link took a removed file's place",
			since: testkit.Tree{"/removed": testkit.Link("mine")},
			want:  testkit.Tree{"/changed": "old", "/removed": testkit.Link("mine")},
			notes: []string{"file-kept /removed", "run-interrupted"},
		},
		{
			name:  "a new folder holds another file",
			since: testkit.Tree{"/made/mine": "mine"},
			want:  testkit.Tree{"/changed": "old", "/removed": "old", "/made/mine": "mine"},
			notes: []string{"run-interrupted"},
		},
	} {
		t.Run(c.name, func(t *testing.T) {
			w, _ := beginRun(t)
			c.since.Write(t, w.Root)
			assert.Equal(t, c.notes, recoverOn(t, w))
			assert.Equal(t, c.want, testkit.ReadTree(t, w.Root))
			assert.Empty(t, recoverOn(t, w), "a second recovery has nothing to do")
		})
	}
}

func TestRecoveryUndoesOnlyTemporaryStepsOnANodeThatJoinedSince(t *testing.T) {
	w, j := beginRun(t)
	require.NoError(t, j.ApplyTemporarily(t.Context(), textFile("/temporary", "x")))
	testkit.Tree{target.Kubeconfig: "joined"}.Write(t, w.Root)

	findings, err := Recover(t.Context(), w)
	require.NoError(t, err)
	require.Len(t, findings, 1)
	assert.Contains(t, findings[0].Message.Render(), "this node has joined since")
	want := testkit.Tree{"/changed": "new", "/made/file": "new", target.Kubeconfig: "joined"}
	assert.Equal(t, want, testkit.ReadTree(t, w.Root))
}

func TestRecoveryUndoesARunOnANodeThatHadJoinedBefore(t *testing.T) {
	node := testkit.Tree{target.Kubeconfig: "joined"}
	w := imageWith(t, node)
	require.NoError(t, NewJournal(w).Apply(t.Context(), planFor(t, w, textFile("/f", "x")).Changes...))
	assert.Equal(t, []string{"run-interrupted"}, recoverOn(t, w))
	assert.Equal(t, node, testkit.ReadTree(t, w.Root))
}

func TestVersion1Journals(t *testing.T) {
	// The content is "old" in base64. A path under /run/kubeletsvc-probe marks a probe's step.
	const journal = `{"version":1,"prune":["/var","/var/lib","/var/lib/kubeletsvc"],"undo":[
		{"kind":"file","state":{"path":"/f","content":"b2xk","mode":420}},
		{"kind":"file","state":{"path":"/run/kubeletsvc-probe","absent":true}}]}`
	for _, c := range []struct {
		name               string
		fileAge, nextWrite time.Duration
		since, want        testkit.Tree
		notes              []string
	}{
		{
			name: "a file older than the journal is put back", fileAge: time.Hour,
			want:  testkit.Tree{"/f": "old", "/run": testkit.Folder},
			notes: []string{"run-interrupted"},
		},
		{
			name: "so is one that the run itself wrote", fileAge: -time.Second, nextWrite: 2 * time.Second,
			want:  testkit.Tree{"/f": "old", "/run": testkit.Folder},
			notes: []string{"run-interrupted"},
		},
		{
			name: "a file that is newer than the run's next one was edited", fileAge: -2 * time.Second, nextWrite: time.Second,
			want:  testkit.Tree{"/f": "old", "/f" + resource.EditedSuffix: "now", "/run": testkit.Folder},
			notes: []string{"file-kept /f", "run-interrupted"},
		},
		{
			name: "a newer file may be an edit, so a copy is kept", fileAge: -time.Hour,
			want:  testkit.Tree{"/f": "old", "/f" + resource.EditedSuffix: "now", "/run": testkit.Folder},
			notes: []string{"file-kept /f", "run-interrupted"},
		},
		{
			name: "on a node only the probe's step is undone", fileAge: time.Hour,
			since: testkit.Tree{target.Kubeconfig: "joined"},
			want:  testkit.Tree{"/f": "now", target.Kubeconfig: "joined", "/run": testkit.Folder},
			notes: []string{"run-interrupted"},
		},
	} {
		t.Run(c.name, func(t *testing.T) {
			w := imageWith(t, c.since)
			testkit.Tree{"/f": "now", "/run/kubeletsvc-probe": "", JournalPath(w.Target): journal}.Write(t, w.Root)
			require.NoError(t, os.Chtimes(w.Root+"/f", time.Time{}, time.Now().Add(-c.fileAge)))
			require.NoError(t, os.Chtimes(w.Root+"/run/kubeletsvc-probe", time.Time{}, time.Now().Add(c.nextWrite)))
			assert.Equal(t, c.notes, recoverOn(t, w))
			assert.Equal(t, c.want, testkit.ReadTree(t, w.Root))
		})
	}
}

func TestAFailedStepNamesTheCommandThatEndsIt(t *testing.T) {
	w, _ := beginRun(t)
	require.NoError(t, unix.Mkfifo(w.Root+"/removed", 0o644))

	_, err := Recover(t.Context(), w)
	assert.ErrorContains(t, err, "Left over:\n  file /removed: ")
	assert.ErrorContains(t, err, "run: rm "+w.Root+"/var/lib/kubeletsvc/journal.json")
	assert.True(t, w.Files.Contains("/changed", "old"), "the other steps are still taken")

	require.NoError(t, os.Remove(w.Root+"/removed"))
	assert.Equal(t, []string{"run-interrupted"}, recoverOn(t, w))
	assert.Equal(t, beforeRun, testkit.ReadTree(t, w.Root))
}
