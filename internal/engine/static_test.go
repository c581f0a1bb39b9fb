package engine

import (
	"maps"
	"testing"

	"github.com/kubeletsvc/packer-plugin-kubelet/internal/base/testkit"
)

const (
	kubeletAtBoot = "/etc/systemd/system/multi-user.target.wants/kubelet.service"
	confD         = "/etc/conf.d/kubelet"
)

// soundImage is an enabled, wired unit in a tree with a few accounts and tools. The trees are laid over it.
func soundImage(t *testing.T, trees ...testkit.Tree) image {
	base := testkit.Tree{
		unitFile:      wiredUnit,
		kubeletAtBoot: testkit.Link(unitFile),
		"/etc/passwd": "root:x:0:0::/root:/bin/sh\nnode:x:900:900::/:/bin/sh\n",
		"/etc/group":  "root:x:0:\nnode:x:900:\n",
		"/srv/file":   "text",
	}
	for _, tool := range []string{"sh", "echo", "false", "mkdir", "mount"} {
		base["/bin/"+tool] = testkit.Program
	}
	return linuxImage(t, append([]testkit.Tree{base}, trees...)...)
}

// serviceLines returns a drop-in with the lines under [Service], so the first is line 2, and any other files.
func serviceLines(lines string, others ...testkit.Tree) testkit.Tree {
	files := testkit.Tree{dropIn: "[Service]\n" + lines + "\n"}
	for _, other := range others {
		maps.Copy(files, other)
	}
	return files
}
