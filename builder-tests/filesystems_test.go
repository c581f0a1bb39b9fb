package buildertests

import (
	"fmt"
	"io"
	"io/fs"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/kubeletsvc/packer-plugin-kubelet/builder-tests/lab"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/base/testkit"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/target/image/archive"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/target/image/linuxfs"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/target/tree"
)

func randomBytes(seed byte, count int) []byte {
	content := make([]byte, count)
	_, _ = rand.NewChaCha8([32]byte{seed}).Read(content) // This never fails.
	return content
}

// unusualFolder has what makes a file system use its less common structures.
func unusualFolder(t *testing.T) string {
	root := t.TempDir()
	files := testkit.Tree{
		"/etc/empty": "", "/etc/é\\x2d世": "text", "/opt/large": string(randomBytes(1, 3<<20+7)),
		"/short": testkit.Link("a/../b/"), "/long": testkit.Link(strings.Repeat("folder/", 30) + "file"),
		"/sixty": testkit.Link(strings.Repeat("x", 60)), "/fifty-nine": testkit.Link(strings.Repeat("x", 59)),
	}
	for i := range size(300, 5000) {
		files[fmt.Sprintf("/usr/many/a-rather-long-name-%d", i)] = fmt.Sprint(i)
	}
	files.Write(t, root)
	require.NoError(t, os.Link(root+"/opt/large", root+"/opt/same"))
	lab.Put(t, root+"/opt/holes", "")
	for i := range int64(20) {
		lab.Overwrite(t, root+"/opt/holes", i*70_000+9000, []byte("island"))
	}
	return root
}

func requireSameFiles(t *testing.T, root string, files tree.Source) {
	require.NoError(t, filepath.Walk(root, func(path string, expected fs.FileInfo, err error) error {
		require.NoError(t, err)
		name := filepath.Join("/", strings.TrimPrefix(path, root))
		info, err := files.Lstat(name)
		require.NoError(t, err)
		require.Equal(t, expected.Mode().Type(), info.Mode.Type(), name)
		link, _ := os.Readlink(path)
		require.Equal(t, link, info.Link)
		if expected.Mode().IsRegular() {
			require.Equal(t, expected.Mode(), info.Mode, name)
			file, err := files.Open(name)
			require.NoError(t, err)
			_, _ = file.ReadAt(make([]byte, 1), info.Size/2) // What follows must go back from here.
			content, err := io.ReadAll(file)
			require.NoError(t, err)
			require.True(t, lab.Get(t, path) == string(content), "the content of %s differs", name)
		}
		return nil
	}))
	_, err := files.Lstat("/usr/many/none")
	assert.True(t, tree.IsAbsent(err), err)
}

func TestEveryFileReadsBackAsItWasWritten(t *testing.T) {
	t.Parallel()
	root := unusualFolder(t)
	check := func(name string, open func(*io.SectionReader) (linuxfs.Volume, error), image string) {
		t.Run(name, func(t *testing.T) {
			volume, err := open(openDisk(t, openFile(t, image)).SectionReader)
			require.NoError(t, err)
			assert.Empty(t, volume.WhyStale)
			requireSameFiles(t, root, volume.Files)
		})
	}
	indexed := lab.Ext4(t, root, 48, "-b4096", "-O", "metadata_csum_seed")
	lab.Run(t, "e2fsck", "-fyD", indexed)
	require.Contains(t, lab.Run(t, "debugfs", "-R", "htree /usr/many", indexed).Stdout, "Root node dump")
	check("indexed ext4 in qcow2", linuxfs.Ext4, lab.Convert(t, indexed, "-c", "-O", "qcow2"))
	check("ext4 with small blocks", linuxfs.Ext4, lab.Ext4(t, root, 48, "-b1024", "-I128", "-O", "^metadata_csum_seed"))
	check("ext3", linuxfs.Ext4, lab.Ext4(t, root, 48, "-O", "^extent,^64bit,^metadata_csum,^flex_bg"))
	check("XFS", linuxfs.XFS, lab.XFS(t, root))
	if !strings.Contains(lab.Run(t, "mkfs.xfs").Stderr, "nrext64") {
		t.Log("this mkfs.xfs is too old for nrext64")
	} else {
		check("XFS with nrext64", linuxfs.XFS, lab.XFS(t, root, "-i", "nrext64=1", "-s", "size=4096"))
	}
	for _, options := range []string{"--sparse --format=gnu", "--sparse --format=pax", "--gzip"} {
		t.Run("tar "+options, func(t *testing.T) {
			file := openFile(t, lab.Tar(t, root, strings.Fields(options)...))
			files, err := archive.Open(file.SectionReader, func(int64) {})
			require.NoError(t, err)
			defer files.Close()
			requireSameFiles(t, root, files)
		})
	}
}
