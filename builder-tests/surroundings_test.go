package buildertests

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/kubeletsvc/packer-plugin-kubelet/builder-tests/lab"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/finding"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/report"
)

// kubelet meets these only after its validation, so only our own checks can show them.
func TestWhatStopsKubeletOnThisMachine(t *testing.T) {
	t.Parallel()
	g := lab.NewLinux(t, "systemd")
	assert.Empty(t, install(t, g).Findings)
	for flag, rule := range map[string]*finding.Rule{
		"--address=192.0.2.5":      finding.CannotListen,
		"--port=22":                finding.CannotListen,
		"--cgroup-root=/nonesuch":  finding.CgroupMissing,
		"--root-dir=/proc/kubelet": finding.RootDirImpossible,
	} {
		write(t, g, "/etc/default/kubelet", "KUBELET_EXTRA_ARGS="+flag+"\n")
		result := lab.Result(t, g, "verify")
		requireFinding(t, result, rule.Code)
		assert.NotEqual(t, report.Accepted, result.Startup, flag)
	}

	address := strings.TrimSpace(g.Shell(t, "hostname -I | cut -d' ' -f1").OK(t))
	write(t, g, "/etc/default/kubelet", "KUBELET_EXTRA_ARGS=--address="+address+" --port=10251\n")
	result := lab.Result(t, g, "verify", "--strict")
	assert.Equal(t, report.Accepted, requireWired(t, result, report.Live).Startup)
}
