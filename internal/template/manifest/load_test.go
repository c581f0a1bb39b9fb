package manifest

import (
	"bytes"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func folderWith(t *testing.T, names ...string) string {
	dir := t.TempDir()
	for _, name := range names {
		require.NoError(t, os.MkdirAll(filepath.Dir(filepath.Join(dir, name)), 0o755))
		require.NoError(t, os.WriteFile(filepath.Join(dir, name), []byte(name), 0o644))
	}
	return dir
}

func TestLoad(t *testing.T) {
	dir := folderWith(t, "a.yaml", "notes.txt", "sub/b.json", ".git/c.yaml")
	sources, err := Load([]string{dir, "-", "a: b\n"}, strings.NewReader("piped"))
	require.NoError(t, err)
	assert.Equal(t, []Source{
		{filepath.Join(dir, "a.yaml"), []byte("a.yaml"), true},
		{filepath.Join(dir, "sub/b.json"), []byte("sub/b.json"), true},
		{"stdin", []byte("piped"), false}, {"kubeadm_config[2]", []byte("a: b\n"), false},
	}, sources)

	_, err = Load([]string{t.TempDir()}, nil)
	assert.ErrorContains(t, err, "has no .yaml")
	_, err = Load([]string{filepath.Join(dir, "missing")}, nil)
	assert.ErrorIs(t, err, os.ErrNotExist)
	_, err = Load([]string{"-"}, bytes.NewReader(make([]byte, MaxSize+1)))
	assert.ErrorContains(t, err, "too large")
}

func TestLoadFollowsLinkedFolders(t *testing.T) {
	dir := folderWith(t, "a.yaml")
	require.NoError(t, os.Symlink(folderWith(t, "b.yaml"), filepath.Join(dir, "linked")))
	require.NoError(t, os.Symlink(".", filepath.Join(dir, "loop")))
	sources, err := Load([]string{dir}, nil)
	require.NoError(t, err)
	assert.Equal(t, []Source{
		{filepath.Join(dir, "a.yaml"), []byte("a.yaml"), true}, {filepath.Join(dir, "linked/b.yaml"), []byte("b.yaml"), true},
	}, sources)

	require.NoError(t, os.Symlink("gone", filepath.Join(dir, "pools")))
	_, err = Load([]string{dir}, nil)
	assert.ErrorContains(t, err, "pools")
}
