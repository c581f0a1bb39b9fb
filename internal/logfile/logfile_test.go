package logfile

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestRotationKeepsTheNewestAndOnlyPrunesItsOwn(t *testing.T) {
	dir := t.TempDir()
	require.NoError(t, os.WriteFile(filepath.Join(dir, "kubelet.err.0-mine.log"), []byte("mine"), 0o644))
	log := Log{Path: filepath.Join(dir, "kubelet.err.log"), MaxBytes: 5, MaxFiles: 2}
	for _, line := range []string{"one", "two", "three", "four", "five"} {
		require.NoError(t, log.Append([]byte(line)))
	}
	names, _ := filepath.Glob(filepath.Join(dir, "*"))
	var contents []string
	for _, name := range names {
		content, _ := os.ReadFile(name)
		contents = append(contents, string(content))
	}
	assert.Equal(t, []string{"mine", "three", "four", "five"}, contents)
}

func TestCopyDrainsItsSourceWhenTheLogCannotBeWritten(t *testing.T) {
	source := strings.NewReader(strings.Repeat("x", 20<<20))
	Log{Path: t.TempDir(), MaxBytes: 1 << 40}.Copy(source)
	assert.Zero(t, source.Len())
}
