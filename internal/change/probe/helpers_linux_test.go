package probe

import (
	"testing"

	"github.com/kubeletsvc/packer-plugin-kubelet/internal/base/testkit"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/target"
)

func folderWith(t *testing.T, files testkit.Tree) *target.Writable {
	root := t.TempDir()
	files.Write(t, root)
	return target.Folder(target.Linux, root)
}
