package buildertests

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/kubeletsvc/packer-plugin-kubelet/builder-tests/lab"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/report"
)

func TestOthersOpenRCScripts(t *testing.T) {
	t.Parallel()
	g := lab.NewLinux(t, "openrc")
	const header = "#!/sbin/openrc-run\nsupervisor=supervise-daemon\ncommand=/usr/bin/kubelet\n"
	write(t, g, "/etc/init.d/kubelet", header+"command_args=\"--max-pods=30\"\n")
	for _, method := range []string{"static", "live"} {
		assert.Equal(t, 4, requireFinding(t, lab.Result(t, g, "verify", "--verify-method", method), report.FlagsLost).Line)
	}

	write(t, g, "/etc/init.d/kubelet", header+"[ -e "+flagsFile+" ] && . "+flagsFile+"\ncommand_args=\"--max-pods=30 $KUBELET_KUBEADM_ARGS\"\n")
	assert.Equal(t, report.Unknown, lab.Result(t, g, "verify", "--verify-method=static").Verdict)
	sourcing := lab.Result(t, g, "verify")
	assert.Equal(t, report.NotWired, sourcing.Verdict)
	assert.Contains(t, requireFinding(t, sourcing, report.ValuesMangled).Message, "mangles values with: a backslash path, <, $.")

	assert.Equal(t, []string{"--max-pods=30"}, install(t, g).DroppedFlags)
}
