// Package testkit holds the cases and helpers that tests in several packages share.
package testkit

import (
	_ "embed"
	"encoding/json"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

var (
	//go:embed testdata/systemd-units.json
	unitCases []byte
	//go:embed testdata/flags-files.json
	flagsCases []byte
)

// Program stands in for a compiled Linux program. It cannot be run.
const Program = "\x7fELF\x00"

// Kubelet stands in for a compiled kubelet with a version, such as v1.34.3, stamped into it. It cannot be run.
// A script would not do, because a script in kubelet's place is a wrapper.
func Kubelet(version string) string { return Program + version + "\x00" }

// WindowsProgram stands in for a compiled Windows program for amd64. It has a header and no sections.
var WindowsProgram = "MZ" + strings.Repeat("\x00", 58) + "\x40\x00\x00\x00PE\x00\x00\x64\x86" +
	strings.Repeat("\x00", 18)

// Tree maps a path to a file's text, or to a Link. A script with #! and a Program are executable.
type Tree map[string]any

// Link is a symbolic link in a Tree.
func Link(target string) map[string]any { return map[string]any{"link": target} }

// Write puts the tree's files under root.
func (tree Tree) Write(t testing.TB, root string) {
	t.Helper()
	for name, content := range tree {
		path := filepath.Join(root, name)
		require.NoError(t, os.MkdirAll(filepath.Dir(path), 0o755))
		require.NoError(t, os.RemoveAll(path))
		switch content := content.(type) {
		case map[string]any:
			require.NoError(t, os.Symlink(content["link"].(string), path))
		case string:
			mode := os.FileMode(0o644)
			if strings.HasPrefix(content, "#!") || strings.HasPrefix(content, "\x7fELF") {
				mode = 0o755
			}
			require.NoError(t, os.WriteFile(path, []byte(content), mode))
		}
	}
}

// UnitCase is a tree, and what the real systemd did with it.
type UnitCase struct {
	Name      string
	Files     Tree
	Argv      []string
	Delivered bool
}

// IsWrapper reports whether the unit starts kubelet through a script.
func (c UnitCase) IsWrapper() bool { return strings.Contains(c.Name, "wrapper") }

// UnitCases returns systemd-units.json.
func UnitCases(t testing.TB) (cases []UnitCase) {
	require.NoError(t, json.Unmarshal(unitCases, &cases))
	return cases
}

// FlagsCase is a flags file, and what systemd and the launcher make of it.
type FlagsCase struct {
	Name              string
	File              []byte `json:"file_base64"`
	Systemd, Launcher []string
}

// FlagsCases returns flags-files.json.
func FlagsCases(t testing.TB) (cases []FlagsCase) {
	require.NoError(t, json.Unmarshal(flagsCases, &cases))
	return cases
}

// HardToQuote returns random text made of what quoting gets wrong.
func HardToQuote(random *rand.Rand) string {
	pieces := []string{
		" ", "  ", "\t", `"`, "'", `\`, `\\`, "%", "%H", "%%", "$", "$X", "${X}", "$(x)",
		"`", ";", "#", "<", "&", "*", "=", ",", "é", "世", "’", "a", "n", "{{",
	}
	var text strings.Builder
	for range random.IntN(7) {
		text.WriteString(pieces[random.IntN(len(pieces))])
	}
	return text.String()
}
