package logfile

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// contents returns each file's text, in the order of their names.
func contents(t *testing.T, dir string) []string {
	names, err := filepath.Glob(filepath.Join(dir, "*"))
	require.NoError(t, err)
	var texts []string
	for _, name := range names {
		content, err := os.ReadFile(name)
		require.NoError(t, err)
		texts = append(texts, string(content))
	}
	return texts
}

func TestRotationKeepsTheNewestAndOnlyPrunesItsOwn(t *testing.T) {
	dir := t.TempDir()
	require.NoError(t, os.WriteFile(filepath.Join(dir, "kubelet.err.0-mine.log"), []byte("mine"), 0o644))
	log := Log{Path: filepath.Join(dir, "kubelet.err.log"), MaxBytes: 5, MaxFiles: 2}
	for _, line := range []string{"one", "two", "three", "four", "five"} {
		require.NoError(t, log.Append([]byte(line)))
	}
	assert.Equal(t, []string{"mine", "three", "four", "five"}, contents(t, dir))
}

func TestAliasFollowsRotationAndKeepsAnOlderLogOfItsName(t *testing.T) {
	dir := t.TempDir()
	log := Log{Path: dir + "/kubelet.err.log", Alias: dir + "/kubelet.log", MaxBytes: 5, MaxFiles: 5}
	require.NoError(t, os.WriteFile(log.Alias, []byte("older"), 0o644))

	log.Copy(strings.NewReader("one\n"))
	assert.Equal(t, []string{"older", "one\n", "one\n"}, contents(t, dir))
	log.Copy(strings.NewReader("two\n"))
	assert.Equal(t, []string{"older", "one\n", "two\n", "two\n"}, contents(t, dir))
}

func TestALogThatCannotBeRenamedIsCopiedAndEmptied(t *testing.T) {
	dir := t.TempDir()
	log := Log{Path: dir + "/kubelet.err.log", MaxBytes: 100, MaxFiles: 1}
	for _, line := range []string{"one", "two"} {
		require.NoError(t, log.Append([]byte(line)))
		require.NoError(t, log.archive(log.Path, copyAndEmpty))
		assert.Equal(t, []string{line, ""}, contents(t, dir))
	}

	require.NoError(t, log.Append([]byte("three")))
	require.Error(t, copyAndEmpty(log.Path, dir+"/missing/copy"))
	assert.Equal(t, []string{"two", "three"}, contents(t, dir), "a copy that fails loses nothing")
}
