package setup

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/kubeletsvc/packer-plugin-kubelet/internal/base/testkit"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/target"
)

func TestALauncherOfAnotherArchitectureIsRefused(t *testing.T) {
	const start = "\x7fELF\x02\x01\x01\x00\x00\x00\x00\x00\x00\x00\x00\x00\x02\x00"
	const amd64, arm64, script = start + "\x3e\x00", start + "\xb7\x00", "#!/bin/sh\nexec /opt/kubelet.real\n"
	for _, c := range []struct{ name, kubelet, shell, launcher, want string }{
		{"the same", arm64, arm64, arm64, ""},
		{"nothing to tell by", script, "", amd64, ""},
		{"another", arm64, arm64, amd64, "linux/arm64 (/usr/bin/kubelet is)"},
		{"kubelet is a script", script, arm64, amd64, "linux/arm64 (/bin/sh is)"},
		{"we are no Linux program", amd64, amd64, "MZ", "install with the linux/amd64 build"},
	} {
		t.Run(c.name, func(t *testing.T) {
			g, err := target.Open(t.TempDir())
			require.NoError(t, err)
			testkit.Tree{"/usr/bin/kubelet": c.kubelet, "/bin/sh": c.shell}.Write(t, g.Root)
			err = checkArchitecture(g.Target, "/usr/bin/kubelet", []byte(c.launcher))
			if c.want == "" {
				assert.NoError(t, err)
			} else {
				assert.ErrorContains(t, err, c.want)
			}
		})
	}
}
