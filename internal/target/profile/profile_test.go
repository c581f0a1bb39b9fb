package profile

import (
	"bytes"
	"encoding/json"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/text/encoding/unicode"

	"github.com/kubeletsvc/packer-plugin-kubelet/internal/base/testkit"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/target"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/target/tree"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/target/winsys"
)

// kubelet has a few flags, and the image gives it one value that no flag stands before.
var kubelet = Kubelet{Arguments: []string{"--mode=strict"}, HasFlag: func(name string) bool {
	return slices.Contains([]string{"node-labels", "authorization-mode", "register-with-taints", "config"}, name)
}}

// encoded returns the profile of a tree for an inspection that reads the named files.
func encoded(t *testing.T, files testkit.Tree, read ...string) string {
	t.Helper()
	root := t.TempDir()
	files.Write(t, root)
	content, err := Collect(target.Folder(target.Linux, root).Target, func(image *target.Target, _ []string) Kubelet {
		for _, name := range read {
			_, _ = image.Files.ReadFile(name)
		}
		return kubelet
	}).Encode()
	require.NoError(t, err)
	return content
}

func opened(t *testing.T, content string) *target.Target {
	t.Helper()
	p, err := Decode([]byte(content))
	require.NoError(t, err)
	return p.Target("node.profile").Target
}

var sample = testkit.Tree{
	"/etc/read.conf": "a=b\n", "/etc/unread.conf": "c=d\n", "/etc/empty": "", "/etc/odd\xff": "x",
	"/usr/bin/tool": testkit.Program, "/usr/bin/script": "#!/bin/sh -e\nbody\n", "/bin": testkit.Link("usr/bin"),
	"/home/user/notes":    "x",
	"/opt/x/kubelet.yaml": "apiVersion: kubelet.config.k8s.io/v1beta1\nkind: KubeletConfiguration\n",
}

func TestAPathIsPresentAbsentOrNotCollected(t *testing.T) {
	image := opened(t, encoded(t, sample, "/etc/read.conf", "/home/user/asked"))
	for name, want := range map[string]string{
		"/etc/read.conf": "a=b\n", "/etc/empty": "", "/opt/x/kubelet.yaml": sample["/opt/x/kubelet.yaml"].(string),
	} {
		content, err := image.Files.ReadFile(name)
		require.NoError(t, err, name)
		assert.Equal(t, want, string(content))
	}
	for _, name := range []string{"/etc/other", "/etc/a/b", "/etc/read.conf/x", "/bin/other", "/home/user/asked", "/x"} {
		_, err := image.Files.Stat(name)
		assert.True(t, tree.IsAbsent(err), name)
	}
	assert.True(t, image.Files.IsExecutable("/bin/tool"))
	assert.True(t, image.Files.Exists("/etc/unread.conf"))
	beginning, _ := image.Files.Examine("/bin/script", tree.Beginning)
	assert.Equal(t, "#!/bin/sh -e", beginning)
	assert.Empty(t, image.NotCollected.Take())

	// Each of these hides the error from its caller.
	files := image.Files.Remembering()
	for range 2 {
		files.Exists("/home/user/notes")
		files.Contains("/etc/unread.conf", "c")
		_, _ = files.Glob("/home/user/*")
		assert.Equal(t, []string{"/home/user/notes", "/etc/unread.conf", "/home/user"}, image.NotCollected.Take())
	}
}

func TestOneImageGivesOneProfileWithOneEntryALine(t *testing.T) {
	content := encoded(t, sample)
	assert.Equal(t, content, encoded(t, sample))
	assert.Contains(t, content, "\n"+`"/bin": {"kind":"link","target":"usr/bin"},`+"\n")
}

func TestAProfileOpensAsPeopleSaveIt(t *testing.T) {
	content := encoded(t, sample, "/etc/read.conf")
	utf16, err := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(content)
	require.NoError(t, err)
	var anyJSON any
	require.NoError(t, json.Unmarshal([]byte(content), &anyJSON))
	sorted, err := json.MarshalIndent(anyJSON, "", "    ")
	require.NoError(t, err)
	lines := strings.SplitN(content, "\n", 4)
	headerLast := "{" + strings.Repeat(" ", 1000) + strings.TrimSuffix(lines[3], "}\n") + "," + lines[2] +
		strings.TrimSuffix(lines[1], ",") + "}"
	for _, saved := range []string{
		strings.ReplaceAll(content, "\n", "\r\n"), "\ufeff" + content, utf16, string(sorted), headerLast,
	} {
		name := filepath.Join(t.TempDir(), "any name")
		require.NoError(t, os.WriteFile(name, []byte(saved), 0o644))
		assert.True(t, Recognises(name))
		p, err := Read(name)
		require.NoError(t, err)
		again, _ := p.Encode()
		assert.Equal(t, content, again)
	}
}

func TestABadProfileIsRefusedWithTheCause(t *testing.T) {
	content := encoded(t, sample)
	for cause, bad := range map[string]string{
		"format 2, and this kubeletsvc reads up to 1": `{"kubeletsvc_profile": 2, "files": []}`,
		"checksum does not match":                     strings.Replace(content, `"/etc/empty"`, `"/etc/other"`, 1),
		"unexpected end":                              content[:len(content)/2],
		"line 5 begins a merge conflict":              strings.Replace(content, `"files"`, "<<<<<<< HEAD\n", 1),
		"over the limit of 16 MiB":                    content + strings.Repeat(" ", MaxSize),
	} {
		_, err := Decode([]byte(bad))
		assert.ErrorContains(t, err, cause)
	}
}

func TestNoChangeToAProfileGoesUnnoticed(t *testing.T) {
	content := encoded(t, sample, "/etc/read.conf")
	random := rand.New(rand.NewPCG(1, 1))
	for range 2000 {
		changed := []byte(content)
		changed[random.IntN(len(changed))] = byte(random.IntN(256))
		if lines := bytes.SplitAfter(changed, []byte("\n")); random.IntN(2) == 0 {
			lines[random.IntN(len(lines))] = nil
			changed = bytes.Join(lines, nil)
		}
		if p, err := Decode(changed); err == nil {
			again, _ := p.Encode()
			require.Equal(t, content, again)
		}
	}
}

func TestSavingReplacesOnlyAProfile(t *testing.T) {
	name := filepath.Join(t.TempDir(), "new", "node.profile")
	content := encoded(t, sample)
	require.NoError(t, Save(name, content))
	require.NoError(t, Save(name, content))
	require.NoError(t, os.WriteFile(name, []byte("kind: Cluster\n"), 0o644))
	require.ErrorContains(t, Save(name, content), "would be lost")
	require.ErrorContains(t, Save(filepath.Dir(name), content), "is a folder")
}

func TestWindowsSettingsAreKeptWithoutSecrets(t *testing.T) {
	const parameters = winsys.ServicesKey + `\kubelet\Parameters`
	machine := winsys.NewMemory(nil)
	service := &winsys.Service{BinPath: `C:\k\nssm.exe`, Start: winsys.Automatic, Dependencies: []string{"containerd"}}
	require.NoError(t, machine.SetService(t.Context(), "kubelet", service))
	require.NoError(t, machine.SetValues(parameters, winsys.Values{
		"AppParameters":       {Type: winsys.String, Text: "--v=%LEVEL%"},
		"AppEnvironmentExtra": {Type: winsys.MultiString, List: []string{"anything=LEAK one"}},
	}))
	require.NoError(t, machine.SetValues(target.EnvironmentKey, winsys.Values{
		"Path": {Type: winsys.String, Text: `C:\k`}, "LEVEL": {Type: winsys.String, Text: "2"},
		"Unused": {Type: winsys.String, Text: "LEAK"}, "Data": {Type: 3, Bytes: []byte("LEAK")},
	}))
	w := target.Folder(target.Windows, t.TempDir())
	w.Windows = machine
	content, err := Collect(w.Target, func(image *target.Target, _ []string) Kubelet {
		_, _ = image.Windows.Service("kubelet")
		_, _ = image.Windows.Service("docker")
		_, _ = image.Windows.Values(parameters)
		image.FoldersOnPath()
		return kubelet
	}).Encode()
	require.NoError(t, err)
	assert.NotContains(t, content, "LEAK")

	image := opened(t, content)
	kept, _ := image.Windows.Service("Kubelet")
	assert.Equal(t, service, kept)
	absent, _ := image.Windows.Service("docker")
	assert.Nil(t, absent)
	assert.Equal(t, []string{`C:\k`}, image.FoldersOnPath())
	assert.Equal(t, "--v=2", image.ExpandVariables("--v=%LEVEL%", nil))
	assert.Empty(t, image.NotCollected.Take())
	_, _ = image.Windows.Service("sshd")
	assert.Equal(t, []string{"service sshd"}, image.NotCollected.Take())
}

func TestWhatATemplateMayAskOfWindowsIsCollected(t *testing.T) {
	root := t.TempDir()
	testkit.Tree{"/c/k/providers/acr.exe": testkit.WindowsProgram}.Write(t, root)
	machine := winsys.NewMemory(nil)
	require.NoError(t, machine.SetACL(`C:\k\providers`, winsys.AdministratorsOnly()))
	w := target.Folder(target.Windows, root)
	w.Windows = machine
	content, err := Collect(w.Target, func(*target.Target, []string) Kubelet { return kubelet }).Encode()
	require.NoError(t, err)

	image := opened(t, content)
	rights, _ := image.Windows.ACL(`C:\k\providers`)
	assert.Equal(t, winsys.AdministratorsOnly(), rights)
	_, _ = image.Windows.ACL(`C:\`)
	_, _ = image.Windows.Service("hns")
	_, _ = image.Windows.Values(`SOFTWARE\Policies\Microsoft\Windows\PowerShell`)
	assert.Empty(t, image.NotCollected.Take())
}

// Profiles are committed to other people's repositories, so this file must always open. It has every field.
func TestVersion1StillOpens(t *testing.T) {
	content, err := os.ReadFile("testdata/version-1.profile")
	require.NoError(t, err)
	p, err := Decode(content)
	require.NoError(t, err)
	again, _ := p.Encode()
	assert.Equal(t, string(content), again)
	assert.Equal(t, []string{"--v=2"}, p.System.Probe.Own.Argv)

	image := p.Target("node.profile")
	script, err := image.Files.ReadFile(`c:\K\start.ps1`)
	require.NoError(t, err)
	assert.Equal(t, "\xff\xfea\x00", string(script))
	recovery, _ := image.Windows.Recovery("kubelet")
	assert.True(t, recovery.RestartsForever())
	rights, _ := image.Windows.ACL(`C:\k`)
	assert.Equal(t, "D:P(D;OI;0x2;;;S-1-1-0)", rights.SDDL())
}
