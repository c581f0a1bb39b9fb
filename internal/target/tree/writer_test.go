//go:build unix

package tree

import (
	"io/fs"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/sys/unix"

	"github.com/kubeletsvc/packer-plugin-kubelet/internal/base/testkit"
)

// changes holds every way in which a Writer can replace or alter what is at a name.
var changes = map[string]func(w *Writer, name string) error{
	"write":          func(w *Writer, name string) error { return w.WriteFile(name, []byte("x"), 0o600) },
	"link":           func(w *Writer, name string) error { return w.Symlink("/file", name) },
	"make a folder":  func(w *Writer, name string) error { return w.Mkdir(name, 0o755) },
	"remove":         (*Writer).Remove,
	"rename it":      func(w *Writer, name string) error { return w.Rename(name, "/moved") },
	"rename onto it": func(w *Writer, name string) error { return w.Rename("/file", name) },
}

func TestSpecialFilesAndTheRootAreNeverReplaced(t *testing.T) {
	const (
		special = "is a device, FIFO or socket"
		isRoot  = "is not a path below the root"
	)
	outside := t.TempDir()
	root := outside + "/root"
	testkit.Tree{"/file": "old", "/dev/README": "", "/devices": testkit.Link("/dev")}.Write(t, root)
	require.NoError(t, unix.Mkfifo(root+"/dev/fifo", 0o644))
	before := testkit.ReadTree(t, outside)
	files, onDisk := NewWritable(Style{}, root)
	_, inOverlay := files.Overlay()
	for _, c := range []struct{ name, path, refusal string }{
		{"a FIFO", "/dev/fifo", special},
		{"a FIFO through a link", "/devices/fifo", special},
		{"the null device that an image does not have yet", "/dev/null", special},
		{"the root", "/", isRoot},
		{"no name", "", isRoot},
		{"above the root", "../..", isRoot},
		{"the root through a link", "/devices/..", isRoot},
	} {
		for verb, change := range changes {
			t.Run(c.name+"/"+verb, func(t *testing.T) {
				assert.ErrorContains(t, change(onDisk, c.path), c.refusal)
				assert.ErrorContains(t, change(inOverlay, c.path), c.refusal)
				assert.Equal(t, before, testkit.ReadTree(t, outside))
			})
		}
	}
}

func TestALinkToASpecialFileIsItselfReplaced(t *testing.T) {
	root := t.TempDir()
	testkit.Tree{"/link": testkit.Link("/fifo")}.Write(t, root)
	require.NoError(t, unix.Mkfifo(root+"/fifo", 0o644))
	_, write := NewWritable(Style{}, root)
	require.NoError(t, write.WriteFile("/link", []byte("x"), 0o644))
	assert.Equal(t, testkit.Tree{"/link": "x", "/fifo": fs.ModeNamedPipe}, testkit.ReadTree(t, root))
}
