package fleet

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/text/encoding/unicode"

	"github.com/kubeletsvc/packer-plugin-kubelet/internal/base/testkit"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/finding"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/report"
)

const wiredJSON = `{
  "schema_version": 1, "host": "nöde", "os": "linux", "verdict": "wired", "argv": ["--v=2"], "findings": []
}
`

// inFolder makes a folder with the files the working directory.
func inFolder(t *testing.T, files testkit.Tree) {
	folder := t.TempDir()
	files.Write(t, folder)
	t.Chdir(folder)
}

func namesOf(members []Member) []string {
	var names []string
	for _, member := range members {
		names = append(names, member.Name)
	}
	return names
}

func resultOf(host string) string { return strings.Replace(wiredJSON, "nöde", host, 1) }

func TestAResultIsTheSameHoweverItWasSaved(t *testing.T) {
	windowsLines := strings.ReplaceAll(wiredJSON, "\n", "\r\n")
	utf16, err := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(windowsLines)
	require.NoError(t, err)
	want := report.Result{
		SchemaVersion: 1, Host: "nöde", OS: "linux", Verdict: report.Wired,
		Argv: []string{"--v=2"}, Findings: []report.Finding{},
	}
	for name, content := range map[string]string{
		"as it is printed":         wiredJSON,
		"with a byte-order mark":   "\ufeff" + windowsLines,
		"by Windows PowerShell":    utf16,
		"in a list":                "[" + wiredJSON + "]",
		"by Ansible":               strings.Replace(wiredJSON, "{", `{"failed": false, "msg": "wired", "diff": [],`, 1),
		"with a field yet to come": strings.Replace(wiredJSON, "{", `{"later": {"a": 1},`, 1),
	} {
		t.Run(name, func(t *testing.T) {
			results, err := parse([]byte(content))
			require.NoError(t, err)
			assert.Equal(t, []report.Result{want}, results)
		})
	}
}

func TestWhatProvesNothingIsARowThatSaysWhy(t *testing.T) {
	edited := func(from, to string) string { return strings.Replace(wiredJSON, from, to, 1) }
	for _, c := range []struct{ name, content, reason string }{
		{"an empty file", "\n", "this is not a result: it is empty; save one with"},
		{"an empty list", "[]", "it is empty"},
		{"the text format", "wired: kubeadm's flags reach kubelet", "it is not JSON"},
		{"half a result", wiredJSON[:40], "it is cut short"},
		{"a result and then rubbish", wiredJSON + "}", "it is not JSON"},
		{"a stray comma", edited("[]", "[],"), "it is not JSON at line 3"},
		{"other JSON", `{"builds": []}`, "it has no list of findings"},
		{"null", "null", "it has no list of findings"},
		{"the output of kubeletsvc flags", `["--v=2"]`, "it holds a JSON string in the place of an object"},
		{"a flattened list", edited(`["--v=2"]`, `"--v=2"`), "its field argv cannot be a JSON string"},
		{"a program", testkit.Program, "NUL byte"},
		{"a summary", `{"kind": "summary", "findings": []}`, "this is a summary"},
		{"a newer schema", edited(": 1,", ": 2,"), "schema_version 2 needs a newer kubeletsvc"},
		{"an unknown verdict", edited(`"wired"`, `"Wired"`), `never writes the verdict "Wired"`},
		{"an unknown verdict of a join", edited("{", `{"joins": [{"verdict": "no"}],`), `the verdict "no"`},
		{"an unknown severity", edited("[]", `[{"severity": "fatal"}]`), `the severity "fatal"`},
		{"a removal", `{"changed": true, "argv": [], "findings": []}`, "as after a removal"},
		{"a planned install", edited("{", `{"dry_run": true, "changed": true,`), "changes that were never made"},
		{"a run that failed", `{"verdict": "unknown", "findings": [], "error": "no root"}`, "no root"},
		{"an unreachable host", `{"unreachable": true, "msg": "No route\r\nto host"}`, "unreachable: No route to host"},
		{"a skipped task", `{"skipped": true}`, "Ansible skipped the task"},
		{"a module that did not run", `{"failed": true, "msg": ["A"], "module_stderr": "B"}`, "did not run: [A] B"},
	} {
		t.Run(c.name, func(t *testing.T) {
			inFolder(t, testkit.Tree{"bad.json": c.content, "good.json": resultOf("good")})
			summary := Summarise(Read([]string{"bad.json", "good.json"}))
			assert.Equal(t, report.ExitCouldNotRun, summary.ExitStatus)
			assert.Equal(t, []string{"good"}, summary.States[passed])
			require.Len(t, summary.States[notChecked], 1)
			assert.Contains(t, summary.Hosts[0].Error+summary.Hosts[1].Error, c.reason)
		})
	}
}

func TestWhichFilesAreReadAndWhatTheirHostsAreCalled(t *testing.T) {
	released, err := os.ReadFile("testdata/released.json")
	require.NoError(t, err)
	for _, c := range []struct {
		name       string
		files      testkit.Tree
		paths      []string
		want       []string
		notChecked int
	}{
		{
			name:  "folders in folders, and any ending",
			files: testkit.Tree{"r/a.JSON": resultOf("a"), "r/x/b.example.com": resultOf("b")},
			paths: []string{"r"}, want: []string{"a", "b"},
		},
		{
			name: "what else a folder holds",
			files: testkit.Tree{
				"a.json": resultOf("a"), "._a.json": "\x00", "build.log": "text", "all.json": `{"kind": "summary"}`,
			},
			paths: []string{"."}, want: []string{"a"},
		},
		{
			name:  "damaged results in a folder",
			files: testkit.Tree{"a.json": resultOf("a"), "b.json": "", "c": wiredJSON[:40]},
			paths: []string{"."}, want: []string{"a", "b.json", "c"}, notChecked: 2,
		},
		{
			name: "a host that left no JSON",
			files: testkit.Tree{
				"a.json": resultOf("a"), "a.xml": "<testsuites>", "b": "", "c.example.com": "not wired", "d.xml": "<testsuites>",
				"all.txt": "passed: 1 of 1 passed", "summary.txt": "", "README.md": "Results",
			},
			paths: []string{"."}, want: []string{"a", "b", "c.example.com", "d.xml"}, notChecked: 3,
		},
		{
			name: "results among other things",
			files: testkit.Tree{
				"a.json": resultOf("a"), "b.out": "Warning: Permanently added\n" + resultOf("b"),
				"c.json": resultOf("c") + `{"kind": "summary"}`, "d.out": `{"level": "info"}` + resultOf("d"),
				"lines.log": `{"level": "info"} {"level": "info"}`,
			},
			paths:      []string{"."},
			want:       []string{"a", "b.out", "c (c.json) #1", "c (c.json) #2", "d", "d.out"},
			notChecked: 3,
		},
		{
			name:  "one file by several names, and a loop",
			files: testkit.Tree{"r/a.json": resultOf("a"), "r/b.json": testkit.Link("a.json"), "r/up": testkit.Link("..")},
			paths: []string{"r", "r/a.json", "./r"}, want: []string{"a"},
		},
		{
			name:  "a folder without results, and a path that is not there",
			files: testkit.Tree{"a.json": resultOf("a"), "logs/build.log": "text"},
			paths: []string{"a.json", "logs", "missing"}, want: []string{"a", "logs", "missing"}, notChecked: 2,
		},
		{
			name:  "a released result",
			files: testkit.Tree{"r/node7.json": string(released)},
			paths: []string{"r"}, want: []string{"node7"},
		},
		{
			name:  "namesakes",
			files: testkit.Tree{"1.json": resultOf("a"), "2.json": resultOf("a") + resultOf("a") + resultOf("b")},
			paths: []string{"."}, want: []string{"a (1.json)", "a (2.json) #1", "a (2.json) #2", "b"},
		},
	} {
		t.Run(c.name, func(t *testing.T) {
			inFolder(t, c.files)
			members := Read(c.paths)
			assert.Equal(t, c.want, namesOf(members))
			assert.Len(t, hostsByState(members)[notChecked], c.notChecked)
		})
	}
}

func TestAReleasedResultIsSummedUp(t *testing.T) {
	summary := Summarise(Read([]string{"testdata/released.json"}))
	assert.Equal(t, report.ExitFailed, summary.ExitStatus)
	assert.Equal(t, []string{"released"}, summary.States[notWired])
	assert.Equal(t, "linux", summary.Hosts[0].OS)
	assert.Equal(t, finding.FlagsLost.Code, summary.Findings[0].Code)
	assert.Equal(t, []Group{{"unknown", 1, []string{"released"}}}, summary.Versions)
}

func TestADiskImageIsRefusedUnread(t *testing.T) {
	disk := filepath.Join(t.TempDir(), "disk.raw")
	require.NoError(t, os.WriteFile(disk, nil, 0o644))
	require.NoError(t, os.Truncate(disk, maxFileSize+1))
	assert.Equal(t, "this is not a result: it is larger than 64 MiB", Read([]string{disk})[0].Result.Error)
}
