//go:build long

package buildertests

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/kubeletsvc/packer-plugin-kubelet/builder-tests/lab"
)

func TestModuleIsSentPackedIfTheGuestCanUnpackIt(t *testing.T) {
	t.Parallel()
	g := lab.NewLinux(t, "systemd")
	const task = "- kubeletsvc.node.kubelet_service: verify_method=static"
	const plain = "kubeletsvc_linux_amd64 TO "
	packed := lab.Play(t, g.AnsibleVars(), task, "-vvv").OK(t)
	assert.Contains(t, packed, "kubeletsvc_linux_amd64.gz TO ")
	assert.NotContains(t, packed, plain)

	g.Shell(t, "rm /usr/bin/gzip").OK(t)
	assert.Contains(t, lab.Play(t, g.AnsibleVars(), task, "-vvv").OK(t), plain)
	assert.Empty(t, g.Shell(t, "ls /home/builder/.ansible/tmp").OK(t))
}
