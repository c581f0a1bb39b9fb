//go:build long

package buildertests

import (
	"os"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/kubeletsvc/packer-plugin-kubelet/builder-tests/lab"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/report"
)

func TestWindowsOverSSHAndAFailedFastUpload(t *testing.T) {
	t.Parallel()
	g := lab.NewWindows(t).Serve(t)
	template := lab.Template(t, g.PackerSourceOverSSH(), `provisioner "kubelet" {}`)
	overSSH := lab.Installed(t).Run(t, "packer", "build", template).OK(t)
	assert.Contains(t, overSSH, "(windows_service, live check)")

	// The server has no TLS, and the provisioner must not try again without.
	result, out := lab.Packer(t, g, false, lab.Options{"winrm_use_ssl": true, "winrm_use_ntlm": false})
	requireWired(t, result, report.Live)
	assert.Contains(t, out.Stdout, "The fast upload failed, so Packer's own is used instead")
}

func TestBadLauncherSettingsReachTheLog(t *testing.T) {
	t.Parallel()
	g := lab.NewWindows(t)
	write(t, g, "/k/kubeletsvc.json", "{")
	assert.Equal(t, report.ExitCouldNotRun, g.Kubeletsvc(t, lab.Program, nil, "launch", `C:\k\kubeletsvc.json`).Status)
	assert.Contains(t, lab.Get(t, g.Path(kubeletLog)), `C:\k\kubeletsvc.json: it is damaged`)
}

func TestInstallOutlastsAVirusScanner(t *testing.T) {
	t.Parallel()
	g := lab.NewWindows(t)
	install(t, g)
	go g.Ctl(t, "hold", `C:\k\kubeletsvc.json`, "3s")
	lab.Await(t, 10*time.Second, "the scanner", func() bool {
		_, err := os.Stat(g.Path("/lab/held"))
		return err == nil
	})
	assert.True(t, install(t, g, "--extra-args=--v=3").Changed)
}
