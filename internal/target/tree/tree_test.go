//go:build unix

package tree

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/sys/unix"

	"github.com/kubeletsvc/packer-plugin-kubelet/internal/base/testkit"
)

func TestLinksNeverLeaveTheRoot(t *testing.T) {
	outside := t.TempDir()
	root := filepath.Join(outside, "root")
	testkit.Tree{
		"/secret":      "outside",
		"/root/secret": "inside",
		"/root/up":     testkit.Link("../../.."),
		"/root/host":   testkit.Link(outside),
	}.Write(t, outside)
	files, write := NewWritable(Style{}, root)

	content, err := files.ReadFile("/up/../secret")
	require.NoError(t, err)
	assert.Equal(t, "inside", string(content))

	require.NoError(t, write.MkdirAll("/host"))
	require.NoError(t, write.WriteFile("/host/new", nil, 0o644))
	assert.NoFileExists(t, outside+"/new")
	assert.FileExists(t, root+outside+"/new")
}

func TestWhatIsNotASmallFileIsRefusedAtOnce(t *testing.T) {
	root := t.TempDir()
	testkit.Tree{"/loop": testkit.Link("loop"), "/huge": ""}.Write(t, root)
	require.NoError(t, unix.Mkfifo(root+"/fifo", 0o644))
	require.NoError(t, os.Truncate(root+"/huge", 1<<32))
	for name, cause := range map[string]string{"/loop": "over 40 links", "/fifo": "FIFO", "/huge": "over the limit"} {
		_, err := New(Style{}, root).ReadFile(name)
		assert.ErrorContains(t, err, cause)
	}
	_, err := New(Style{}, "").ReadFile("/dev/zero")
	assert.ErrorIs(t, err, ErrRefused)
}

func TestOverlayChangesNothingOnDisk(t *testing.T) {
	root := t.TempDir()
	testkit.Tree{"/d/old.env": ""}.Write(t, root)
	overlay, write := New(Style{}, root).Overlay()
	require.NoError(t, write.WriteFile("/d/new.env", nil, 0o644))
	require.NoError(t, write.Remove("/d/old.env"))

	matches, err := overlay.Glob("/d/*.env")
	require.NoError(t, err)
	assert.Equal(t, []string{"/d/new.env"}, matches)
	assert.FileExists(t, root+"/d/old.env")
	assert.NoFileExists(t, root+"/d/new.env")
}

func TestSELinuxLabelsCarryOver(t *testing.T) {
	root := t.TempDir()
	testkit.Tree{"/old": ""}.Write(t, root)
	errFolder := unix.Lsetxattr(root, selinuxLabel, []byte("folder_t"), 0)
	errFile := unix.Lsetxattr(root+"/old", selinuxLabel, []byte("own_t"), 0)
	if errFolder != nil || errFile != nil {
		t.Skip("needs the right to set arbitrary labels")
	}
	for name, want := range map[string]string{"/old": "own_t", "/new": "folder_t"} {
		_, write := NewWritable(Style{}, root)
		require.NoError(t, write.WriteFile(name, []byte("x"), 0o644))
		label := make([]byte, 64)
		size, err := unix.Lgetxattr(root+name, selinuxLabel, label)
		require.NoError(t, err)
		assert.Equal(t, want, string(label[:size]))
	}
}

func TestWindowsPaths(t *testing.T) {
	style := Style{Drive: "D:"}
	assert.Equal(t, `D:\var\lib`, style.Path("/var//x/..", "lib"))
	assert.Equal(t, `c:\`, style.Dir(`c:\k`))
	assert.Equal(t, `c:\`, style.Dir(`c:\`))
	assert.True(t, style.Equal(`d:/K/`, `\k`))
	assert.False(t, style.IsAbs(`C:k`))
}
