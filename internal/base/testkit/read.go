package testkit

import (
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

// Folder stands for an empty folder in what ReadTree returns.
const Folder = "(empty folder)"

// ReadTree returns the files, links and empty folders under root. A special file is given as its type.
func ReadTree(t testing.TB, root string) Tree {
	t.Helper()
	tree := Tree{}
	require.NoError(t, filepath.WalkDir(root, func(path string, entry fs.DirEntry, err error) error {
		if err != nil || path == root {
			return err
		}
		name := filepath.ToSlash(strings.TrimPrefix(path, root))
		switch entry.Type() {
		case fs.ModeDir:
			entries, err := os.ReadDir(path)
			if len(entries) == 0 {
				tree[name] = Folder
			}
			return err
		case fs.ModeSymlink:
			target, err := os.Readlink(path)
			tree[name] = Link(target)
			return err
		case 0:
			content, err := os.ReadFile(path)
			tree[name] = string(content)
			return err
		}
		tree[name] = entry.Type()
		return nil
	}))
	return tree
}
