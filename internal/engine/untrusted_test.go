package engine

import (
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/kubeletsvc/packer-plugin-kubelet/internal/base/testkit"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/finding"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/report"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/service/spec"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/target"
)

const (
	journalFile = "/var/lib/kubeletsvc/journal.json"
	ledgerFile  = "/var/lib/kubeletsvc/ledger.json"
)

func journalOf(entry string) string { return `{"version":2,"undo":[` + entry + `]}` }

func ledgerOf(managerName, entry string) string {
	return `{"version":1,"service_manager":"` + managerName + `","entries":[{"original":` + entry + `}]}`
}

func entryOf(kind, state string) string { return `{"kind":"` + kind + `","state":` + state + `}` }

func TestVerifyOfAnImageReportsAJournalAndWritesNothing(t *testing.T) {
	i := linuxImage(t, testkit.Tree{unitFile: wiredUnit})
	assert.Empty(t, i.verify(nil).With(finding.Error))

	i.write(journalFile, journalOf(entryOf("file", `{"path":"`+unitFile+`","absent":true}`)))
	i.write("/var/lib/kubeletsvc/.journal.json.kubeletsvc-new", "a killed write's draft")
	before := testkit.ReadTree(t, i.Root)
	// A file that is made and deleted again still changes its folder's time.
	longAgo := time.Unix(1e9, 0)
	for name := range i.snapshot() {
		require.NoError(t, os.Chtimes(i.Root+name, longAgo, longAgo))
	}

	result := i.verify(nil)
	assert.Equal(t, report.Wired, result.Verdict)
	interrupted := each(t, result, finding.RunInterrupted.Code)
	assert.Equal(t, finding.Error, interrupted.Severity)
	assert.Equal(t, journalFile, interrupted.File)
	assert.Equal(t, before, testkit.ReadTree(t, i.Root))
	for name := range i.snapshot() {
		assert.True(t, must(os.Stat(i.Root+name)).ModTime().Equal(longAgo), name)
	}
}

// hostileEntries are entries that no release writes. A refusal of "" means that the entry is harmless in an image.
var hostileEntries = []struct{ name, entry, refusal string }{
	{"null", "null", `no entry of the kind ""`},
	{"a null state", entryOf("file", "null"), "has no name"},
	{"no state", `{"kind":"file"}`, "is damaged"},
	{"a Windows service", entryOf("service", `{"service":"kubelet"}`), `kind "service" on linux`},
	{"recovery actions", entryOf("recovery actions", `{"service":"kubelet"}`), "on linux"},
	{"a registry key", entryOf("registry key", `{"path":"k"}`), "on linux"},
	{"a firewall rule", entryOf("firewall rule", `{"rule":"kubelet"}`), "on linux"},
	{"a PATH entry", entryOf("PATH entry", `{"dir":"/k"}`), "on linux"},
	{"rights", entryOf("rights", `{"path":"/k"}`), "on linux"},
	{"a mount", entryOf("recorder mount", `{"path":"/no/such","source":"/no/such"}`), "only ever unmounts"},
	{"an unmount", entryOf("recorder mount", `{"path":"/no/such"}`), ""},
	{"hooks' mounts", entryOf("mounts by hooks", `{}`), ""},
	{"a swap", entryOf("swapped file", `{"path":"/usr/bin/kubelet"}`), "only ever swaps one back"},
	{"a backup of everything", entryOf("backup", `{"paths":["/","../..","/../*"]}`), ""},
	{"a device's mode", entryOf("file", `{"path":"/f","mode":67108864}`), "the mode of something else"},
	{"a folder's mode", entryOf("file", `{"path":"/f","mode":2147484141}`), "the mode of something else"},
	{"a negative mode", entryOf("folder", `{"path":"/d","mode":-1}`), "is damaged"},
	{"every mode bit", entryOf("folder", `{"path":"/d","mode":4294967295}`), ""},
	{"the root as a file", entryOf("file", `{"path":"/","absent":true}`), "file /"},
	{"above the root as a file", entryOf("file", `{"path":"../..","link":"x"}`), "file ../.."},
	{"above the root as a folder", entryOf("folder", `{"path":"../empty","absent":true}`), ""},
	{"a file outside", entryOf("file", `{"path":"../neighbour","content":"eA==","mode":420}`), ""},
	{"a file outside through a link", entryOf("file", `{"path":"/up/neighbour","absent":true}`), ""},
	{"a swap outside", entryOf("swapped file", `{"path":"/up/../neighbour","restore":true}`), ""},
	{"a Windows manager's service", entryOf("service state", `{"manager":"nssm","service":"kubelet"}`), ""},
}

// runOnUntrusted runs an operation on an image with one stored file. Nothing around the image may change.
func runOnUntrusted(t *testing.T, operation spec.Operation, name, content string) report.Result {
	outside := t.TempDir()
	root := outside + "/image"
	testkit.Tree{"/neighbour": "untouched"}.Write(t, outside)
	require.NoError(t, os.Mkdir(outside+"/empty", 0o755))
	testkit.Tree{
		"/usr/bin/kubelet": kubeletOf("v1.34.3"),
		"/up":              testkit.Link(".."),
		unitFile:           wiredUnit,
		name:               content,
	}.Write(t, root)
	i := image{Writable: target.Folder(target.Linux, root), t: t}
	result := i.run(operation, nil, false)

	require.NoError(t, os.RemoveAll(root))
	require.Equal(t, testkit.Tree{"/neighbour": "untouched", "/empty": testkit.Folder}, testkit.ReadTree(t, outside))
	return result
}

func TestAHostileJournalOrLedgerStaysInsideTheImage(t *testing.T) {
	for _, c := range hostileEntries {
		for name, content := range map[string]string{
			journalFile: journalOf(c.entry),
			ledgerFile:  ledgerOf("systemd", c.entry),
		} {
			t.Run(c.name+" in "+filepath.Base(name), func(t *testing.T) {
				result := runOnUntrusted(t, spec.Remove, name, content)
				if c.refusal == "" {
					assert.Empty(t, result.Error)
				} else {
					assert.Contains(t, result.Error, c.refusal)
				}
			})
		}
	}
}

func TestALedgerCannotNameAManagerOfAnotherSystem(t *testing.T) {
	for _, managerName := range []string{"nssm", "windows_service", "launchd"} {
		for _, operation := range []spec.Operation{spec.Install, spec.Remove} {
			t.Run(managerName+" in "+string(operation), func(t *testing.T) {
				ledger := ledgerOf(managerName, entryOf("file", `{"path":"/f","absent":true}`))
				assert.Contains(t, runOnUntrusted(t, operation, ledgerFile, ledger).Error, managerName)
			})
		}
	}
}

func FuzzJournalAndLedger(f *testing.F) {
	for _, c := range hostileEntries {
		f.Add(journalOf(c.entry), true)
		f.Add(ledgerOf("systemd", c.entry), false)
	}
	f.Add(`{"version":1,"undo":[null],"prune":["/","../empty"]}`, true)
	f.Add(`{"version":2,"prune":["/","../empty","/up/empty"]}`, true)
	f.Add(`{"version":1,"service_manager":"openrc","entries":[null]}`, false)
	f.Fuzz(func(t *testing.T, content string, isJournal bool) {
		name := ledgerFile
		if isJournal {
			name = journalFile
		}
		runOnUntrusted(t, spec.Install, name, content)
		runOnUntrusted(t, spec.Remove, name, content)
	})
}
