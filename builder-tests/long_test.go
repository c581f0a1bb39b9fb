//go:build long

package buildertests

import (
	"fmt"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/kubeletsvc/packer-plugin-kubelet/builder-tests/lab"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/report"
)

func TestFastUploadOverTLS(t *testing.T) {
	forEach(t, []string{"basic", "ntlm", "untrusted"}, func(t *testing.T, channel string) {
		source := lab.NewWindows(t).Serve(t).SecurePackerSource(t, channel == "ntlm")
		block := fmt.Sprintf(`provisioner "kubelet" {
			winrm_use_ssl = true
			winrm_use_ntlm = %t
			winrm_insecure = %t
		}`, channel == "ntlm", channel != "untrusted")
		out := lab.Installed(t).Run(t, "packer", "build", lab.Template(t, source, block)).OK(t)
		assert.Contains(t, out, "(windows_service, live check)")
		if channel == "untrusted" {
			assert.Regexp(t, "The fast upload failed.*certificate", out)
		} else {
			assert.NotContains(t, out, "The fast upload failed")
		}
	})
}

// The recorder would need the shared kernel to run arm64 programs, so the check is static.
func TestArm64ProgramUnderEmulation(t *testing.T) {
	t.Parallel()
	g := lab.NewLinux(t, "systemd")
	write(t, g, "/lab/qemu", lab.Get(t, filepath.Join(lab.Dir, "qemu/qemu-aarch64-static")))
	agent := lab.Repo("ansible-module/collection/plugins/binaries/kubeletsvc_linux_arm64")
	write(t, g, "/lab/arm64", lab.Get(t, agent))
	before := g.Listing(t)
	out := g.Shell(t, "/lab/qemu /lab/arm64 install --verify-method=static --kubelet-config='maxPods: 5' --format=json")
	emulated := requireWired(t, lab.ParseResult(t, out), report.Static)
	native := requireWired(t, lab.Result(t, g, "verify"), report.Live)
	assert.Equal(t, emulated.Argv, native.Argv)
	g.Shell(t, "/lab/qemu /lab/arm64 remove").OK(t)
	assert.Equal(t, before, g.Listing(t))
}
