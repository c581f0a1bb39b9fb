package archive

import (
	"archive/tar"
	"bytes"
	"compress/gzip"
	"io"
	"os"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/kubeletsvc/packer-plugin-kubelet/internal/target/tree"
)

// tarOf takes members written as "name=content", "name->link" or "name/".
func tarOf(t *testing.T, members ...string) []byte {
	var packed bytes.Buffer
	writer := tar.NewWriter(&packed)
	for _, member := range members {
		name, content, _ := strings.Cut(member, "=")
		header := &tar.Header{Name: name, Size: int64(len(content)), Mode: 0o644}
		if name, link, isLink := strings.Cut(member, "->"); isLink {
			header = &tar.Header{Name: name, Linkname: link, Typeflag: tar.TypeSymlink}
		}
		require.NoError(t, writer.WriteHeader(header))
		_, err := writer.Write([]byte(content))
		require.NoError(t, err)
	}
	require.NoError(t, writer.Close())
	return packed.Bytes()
}

func gzipped(t *testing.T, content []byte) []byte {
	var packed bytes.Buffer
	writer := gzip.NewWriter(&packed)
	_, err := writer.Write(content)
	require.NoError(t, err)
	require.NoError(t, writer.Close())
	return packed.Bytes()
}

func openBytes(t *testing.T, content []byte) (*Archive, error) {
	files, err := Open(io.NewSectionReader(bytes.NewReader(content), 0, int64(len(content))), func(int64) {})
	if err == nil {
		t.Cleanup(func() { _ = files.Close() })
	}
	return files, err
}

func TestMembersLandWhereTarWouldPutThem(t *testing.T) {
	plain := tarOf(t, "etc/a=old", "./etc/a=new", "etc/", "/absolute=1", "../../above=2",
		"lib->usr/lib", "lib/unit=3", "usr/share/fetched=4")
	for _, content := range [][]byte{plain, gzipped(t, plain)} {
		source, err := openBytes(t, content)
		require.NoError(t, err)
		files := tree.FromSource(tree.Style{}, source)
		for name, expected := range map[string]string{
			"/etc/a": "new", "/absolute": "1", "/above": "2", "/usr/lib/unit": "3", "/usr/share/fetched": "4",
		} {
			found, err := files.ReadFile(name)
			require.NoError(t, err)
			assert.Equal(t, expected, string(found))
		}
		entries, err := files.ReadDir("/etc")
		require.NoError(t, err)
		assert.Equal(t, []tree.Entry{{Name: "a"}}, entries)
	}
}

func TestATarFileThatWouldLoseFilesIsAnError(t *testing.T) {
	whole := tarOf(t, "a=1", "b=2")
	wrongSum := gzipped(t, whole)
	wrongSum[len(wrongSum)-6]++
	for says, content := range map[string][]byte{
		"lacks its end":         whole[:1024],
		"unexpected EOF":        whole[:512],
		"goes on after its end": bytes.Repeat(whole, 2),
		"invalid checksum":      wrongSum,
		"below a file":          tarOf(t, "a=1", "a/b=2"),
	} {
		_, err := openBytes(t, content)
		assert.ErrorContains(t, err, says)
	}
}

func TestTheTemporaryFileIsNeverLeftBehind(t *testing.T) {
	content := gzipped(t, tarOf(t, "a=1"))
	temporary := t.TempDir()
	t.Setenv("TMPDIR", temporary)
	files, err := openBytes(t, content)
	require.NoError(t, err)
	require.NoError(t, files.Close())
	left, err := os.ReadDir(temporary)
	require.NoError(t, err)
	assert.Empty(t, left)
}
