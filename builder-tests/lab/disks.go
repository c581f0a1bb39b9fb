package lab

import (
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

// BlankFile returns a new sparse file.
func BlankFile(t testing.TB, size int64) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), "image")
	require.NoError(t, os.WriteFile(path, nil, 0o644))
	require.NoError(t, os.Truncate(path, size))
	return path
}

// Ext4 returns a file system of the given size that holds a folder's files. The options go to mke2fs.
func Ext4(t testing.TB, folder string, mebibytes int64, options ...string) string {
	t.Helper()
	Require(t)
	path := BlankFile(t, mebibytes<<20)
	Run(t, slices.Concat([]string{"mke2fs", "-q", "-t", "ext4", "-d", folder}, options, []string{path})...).OK(t)
	return path
}

// XFS returns the smallest file system that mkfs.xfs makes, with a folder's files. The options go to mkfs.xfs.
func XFS(t testing.TB, folder string, options ...string) string {
	t.Helper()
	return makeXFS(t, []string{"mkfs.xfs"}, folder, options)
}

// NewerXFS is XFS with Debian 13's mkfs.xfs, which only the long tests have.
func NewerXFS(t testing.TB, folder string, options ...string) string {
	t.Helper()
	usr := filepath.Join(Dir, "rootfs/xfsprogs/usr")
	libraries := usr + "/lib/x86_64-linux-gnu"
	mkfs := []string{libraries + "/ld-linux-x86-64.so.2", "--library-path", libraries, usr + "/sbin/mkfs.xfs"}
	return makeXFS(t, mkfs, folder, options)
}

func makeXFS(t testing.TB, mkfs []string, folder string, options []string) string {
	t.Helper()
	Require(t)
	prototype := filepath.Join(t.TempDir(), "prototype")
	Put(t, prototype, "unused\n0 0\nd--755 0 0\n"+xfsPrototype(t, folder))
	path := BlankFile(t, 300<<20)
	Run(t, slices.Concat(mkfs, []string{"-q", "-p", prototype}, options, []string{path})...).OK(t)
	return path
}

// xfsPrototype lists a folder in the form that mkfs.xfs takes, which has no way to write a space in a name.
func xfsPrototype(t testing.TB, folder string) string {
	entries, err := os.ReadDir(folder)
	require.NoError(t, err)
	var lines strings.Builder
	for _, entry := range entries {
		path := filepath.Join(folder, entry.Name())
		info, err := entry.Info()
		require.NoError(t, err)
		switch entry.Type() {
		case fs.ModeDir:
			fmt.Fprintf(&lines, "%s d--755 0 0\n%s", entry.Name(), xfsPrototype(t, path))
		case fs.ModeSymlink:
			link, err := os.Readlink(path)
			require.NoError(t, err)
			fmt.Fprintf(&lines, "%s l--777 0 0 %s\n", entry.Name(), link)
		default:
			fmt.Fprintf(&lines, "%s ---%03o 0 0 %s\n", entry.Name(), info.Mode().Perm(), path)
		}
	}
	return lines.String() + "$\n"
}

// Partition is a file's content as a partition. Fields go to sfdisk, as in "name=usr".
type Partition struct{ Content, Fields string }

// Disk returns a raw disk. The header goes to sfdisk, as in "label: gpt". A partition
// without content is an extended one, and those after it are logical.
func Disk(t testing.TB, header string, partitions ...Partition) string {
	t.Helper()
	Require(t)
	script := header + "\n"
	starts := make([]int64, len(partitions))
	next := int64(1)
	for i, partition := range partitions {
		starts[i] = next
		if partition.Content == "" {
			script += fmt.Sprintf("start=%dMiB,type=5\n", next)
			next++
			continue
		}
		info, err := os.Stat(partition.Content)
		require.NoError(t, err)
		script += fmt.Sprintf("start=%dMiB,size=%dMiB,%s\n", next, info.Size()>>20, partition.Fields)
		// The gap is where a logical partition has its table.
		next += info.Size()>>20 + 1
	}
	path := BlankFile(t, next<<20)
	// Without the option, sfdisk waits for every file system of this machine to be written out.
	Command{Args: []string{"sfdisk", "-q", "--no-tell-kernel", path}, Stdin: script}.Run(t).OK(t)
	for i, partition := range partitions {
		if partition.Content != "" {
			Run(t, "dd", "if="+partition.Content, "of="+path, "bs=64K", fmt.Sprint("seek=", starts[i]*16),
				"conv=notrunc,sparse").OK(t)
		}
	}
	return path
}

// Convert returns a copy of a raw disk that qemu-img made with the options.
func Convert(t testing.TB, raw string, options ...string) string {
	t.Helper()
	Require(t)
	path := filepath.Join(t.TempDir(), "image")
	Run(t, slices.Concat([]string{"qemu-img", "convert", "-f", "raw"}, options, []string{raw, path})...).OK(t)
	return path
}

// Tar returns a tar file of a folder. The options go to tar.
func Tar(t testing.TB, folder string, options ...string) string {
	t.Helper()
	Require(t)
	path := filepath.Join(t.TempDir(), "image")
	Run(t, slices.Concat([]string{"tar", "-C", folder, "-cf", path}, options, []string{"."})...).OK(t)
	return path
}

// Overwrite replaces bytes of a file.
func Overwrite(t testing.TB, path string, offset int64, content []byte) {
	t.Helper()
	file, err := os.OpenFile(path, os.O_WRONLY, 0)
	require.NoError(t, err)
	defer file.Close()
	_, err = file.WriteAt(content, offset)
	require.NoError(t, err)
}
