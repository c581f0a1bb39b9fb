package probe

import (
	"fmt"
	"maps"
	"os"
	"os/exec"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/kubeletsvc/packer-plugin-kubelet/internal/base/testkit"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/change/plan"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/finding"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/target"
)

var kubeletsFiles = testkit.Tree{
	"/etc/kubernetes/pki/key": "secret",
	"/etc/kubernetes/link":    testkit.Link("pki/key"),
	"/etc/env.d/a.env":        "A=1",
	"/etc/others":             "theirs",
}

func folderWith(t *testing.T, files testkit.Tree) *target.Writable {
	w := target.Folder(target.Linux, t.TempDir())
	files.Write(t, w.Root)
	return w
}

// runHook runs a shell command in the target's folder.
func runHook(t *testing.T, w *target.Writable, script string) {
	hook := exec.CommandContext(t.Context(), "sh", "-ec", script)
	hook.Dir = w.Root
	output, err := hook.CombinedOutput()
	require.NoError(t, err, "%s", output)
}

// exactly describes every file with its content and mode, and a regular file with its time too.
func exactly(t *testing.T, w *target.Writable) map[string]string {
	described := map[string]string{}
	for name, content := range testkit.ReadTree(t, w.Root) {
		info, err := w.Files.Lstat(name)
		require.NoError(t, err)
		folder, err := w.Files.Lstat(w.Files.Dir(name))
		require.NoError(t, err)
		described[name] = fmt.Sprint(content, " ", info.Mode, " in ", folder.Mode)
		if info.Mode.IsRegular() {
			described[name] += " " + info.ModTime.String()
		}
	}
	return described
}

func beginBackup(t *testing.T, w *target.Writable) (*backup, *plan.Journal) {
	b := &backup{paths: []string{"/etc/kubernetes", "/etc/env.d/*.env", "/absent"}}
	journal := plan.NewJournal(w)
	require.NoError(t, journal.ApplyTemporarily(t.Context(), backupStep{backup: b}))
	return b, journal
}

func TestABackupUndoesWhateverAHookDid(t *testing.T) {
	for _, c := range []struct{ name, hook string }{
		{"nothing", ""},
		{"new files", "mkdir -p absent/a etc/kubernetes/b; echo x > absent/a/f; mkfifo etc/kubernetes/b/fifo"},
		{"a new match of a pattern", "echo x > etc/env.d/b.env"},
		{"other content", "echo x >> etc/kubernetes/pki/key"},
		{"the same size and time", "cd etc/env.d; cp -p a.env t; printf A=2 > a.env; touch -r t a.env; rm t"},
		{"other modes", "chmod 700 etc/kubernetes/pki; chmod 4755 etc/kubernetes/pki/key"},
		{"another time", "touch -t 200101010000 etc/kubernetes/pki/key"},
		{"deleted folders", "rm -r etc/kubernetes etc/env.d/a.env"},
		{"a link that leads elsewhere", "ln -sf ../others etc/kubernetes/link"},
		{"a link in a folder's place", "cd etc/kubernetes; rm -r pki; ln -s .. pki"},
		{"a folder in a file's place", "cd etc/kubernetes/pki; rm key; mkdir key; echo x > key/f"},
	} {
		t.Run(c.name, func(t *testing.T) {
			w := folderWith(t, kubeletsFiles)
			before := exactly(t, w)
			b, journal := beginBackup(t, w)
			b.namedByHooks = map[string]bool{"/etc": true, "/absent": true}
			runHook(t, w, c.hook)
			require.NoError(t, journal.Rollback(t.Context()))
			assert.Equal(t, before, exactly(t, w))
			assert.Equal(t, c.hook != "", b.foundChanges)
		})
	}
}

func TestABackupLeavesOthersFilesAlone(t *testing.T) {
	w := folderWith(t, kubeletsFiles)
	_, journal := beginBackup(t, w)
	theirs := testkit.Tree{"/etc/others": "newer", "/etc/env.d/notes": "new"}
	theirs.Write(t, w.Root)
	require.NoError(t, journal.Rollback(t.Context()))
	assert.Subset(t, testkit.ReadTree(t, w.Root), theirs)
}

func TestTooMuchToBackUpIsUnsafe(t *testing.T) {
	w := folderWith(t, testkit.Tree{"/huge": ""})
	require.NoError(t, os.Truncate(w.Root+"/huge", maxBackupSize+1))
	b := &backup{paths: []string{"/huge"}}
	assert.Equal(t, Unsafe("kubelet's folders hold more than the 256 MiB that a probe backs up"), b.save(w))
}

func TestAKilledProbesBackupOnlyReportsDifferences(t *testing.T) {
	const keptArchive = "/var/lib/kubeletsvc/before-probe.tar"
	for _, c := range []struct {
		name         string
		since        testkit.Tree
		keptFile     string
		keepsArchive bool
	}{
		{name: "nothing differs"},
		{name: "a new file", since: testkit.Tree{"/etc/kubernetes/new": "x"}, keptFile: "/etc/kubernetes/new"},
		{name: "an edit", since: testkit.Tree{"/etc/env.d/a.env": "x"}, keptFile: "/etc/env.d/a.env", keepsArchive: true},
		{name: "a join", since: testkit.Tree{target.Kubeconfig: "x", "/etc/kubernetes/pki/key": "the node's"}},
	} {
		t.Run(c.name, func(t *testing.T) {
			w := folderWith(t, kubeletsFiles)
			beginBackup(t, w)
			c.since.Write(t, w.Root)
			findings, err := plan.Recover(t.Context(), w)
			require.NoError(t, err)

			keptFile := ""
			if findings[0].Rule.Code == finding.FileKept.Code {
				keptFile = findings[0].At.File
			}
			assert.Equal(t, c.keptFile, keptFile)
			assert.Equal(t, c.keepsArchive, strings.Contains(findings[0].Fix.Render(), keptArchive))
			assert.Equal(t, c.keepsArchive, w.Files.Exists(keptArchive))
			want := maps.Clone(kubeletsFiles)
			maps.Copy(want, c.since)
			got := testkit.ReadTree(t, w.Root)
			delete(got, keptArchive)
			assert.Equal(t, want, got)
		})
	}
}
