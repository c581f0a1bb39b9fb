//go:build long

package buildertests

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/kubeletsvc/packer-plugin-kubelet/builder-tests/lab"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/report"
)

func TestExtraArgsAppendedWithSed(t *testing.T) {
	t.Parallel()
	g := lab.NewLinux(t, "systemd")
	install(t, g, "--extra-args=--max-pods=50")
	g.Shell(t, `sed -i '/^KUBELET_EXTRA_ARGS=/ s/$/ --registry-qps=7/' /etc/default/kubelet`).OK(t)

	assert.Contains(t, requireWired(t, lab.Result(t, g, "verify"), report.Live).Argv, "--registry-qps=7")
	assert.False(t, install(t, g, "--extra-args=--max_pods=50").Changed)
	assert.True(t, install(t, g, "--extra-args=--max-pods=60").Changed)

	g.Join(t)
	assert.Subset(t, g.Configz(t), map[string]any{"maxPods": 60.0, "registryPullQPS": 7.0})
}
