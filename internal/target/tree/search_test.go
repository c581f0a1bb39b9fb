package tree

import (
	"bytes"
	"io"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestContainsFindsTextAcrossWindows(t *testing.T) {
	root := t.TempDir()
	files := New(Style{}, root)
	for _, before := range []int{0, searchWindow - 3, searchWindow, searchWindow + 3, 2*searchWindow + 3} {
		require.NoError(t, os.WriteFile(filepath.Join(root, "f"), []byte(strings.Repeat(".", before)+"needle"), 0o644))
		assert.True(t, files.Contains("/f", "needle"), before)
		assert.False(t, files.Contains("/f", "needles"), before)
	}
}

func TestSearchSkipsAProgramsCodeButNotItsTexts(t *testing.T) {
	if runtime.GOOS != "linux" {
		t.Skip("this test's own program must be an ELF file")
	}
	self, err := os.Executable()
	require.NoError(t, err)
	files := New(Style{}, "")
	assert.True(t, files.Contains(self, "a text that only this test has"))
	content, err := os.ReadFile(self)
	require.NoError(t, err)
	file := io.NewSectionReader(bytes.NewReader(content), 0, int64(len(content)))
	Search(file, MaxProgramSize, 1, func(first []byte) bool {
		assert.NotEqual(t, "\x7fELF", string(first[:4]))
		return true
	})
}
