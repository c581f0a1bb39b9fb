// Package acceptance tests a real Windows host for what Wine cannot show. It
// replaces the host's kubelet service, so give it a disposable one.
package acceptance

import (
	"cmp"
	"encoding/base64"
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/masterzen/winrm"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/kubeletsvc/packer-plugin-kubelet/builder-tests/lab"
)

func setting(name, fallback string) string {
	return cmp.Or(os.Getenv("KUBELETSVC_WINDOWS_"+name), fallback)
}

func TestRealWindows(t *testing.T) {
	host, user, password := setting("HOST", ""), setting("USER", "Administrator"), setting("PASSWORD", "")
	if host == "" {
		t.Skip("needs a real Windows host in KUBELETSVC_WINDOWS_HOST; see docs/contributing.md")
	}
	useSSL := setting("SSL", "false") == "true"
	port, err := strconv.Atoi(setting("PORT", map[bool]string{false: "5985", true: "5986"}[useSSL]))
	require.NoError(t, err)
	client, err := winrm.NewClient(winrm.NewEndpoint(host, port, useSSL, true, nil, nil, nil, time.Minute), user, password)
	require.NoError(t, err)
	run := func(script string) string {
		t.Helper()
		stdout, stderr, status, err := client.RunPSWithContext(t.Context(), "$ErrorActionPreference='Stop';"+script)
		require.NoError(t, err)
		require.Zero(t, status, "%s\n%s%s", script, stdout, stderr)
		return strings.TrimSpace(stdout)
	}
	starts := func() int {
		return strings.Count(run(`if (Test-Path C:\lab\starts.log) { Get-Content C:\lab\starts.log }`), `"args"`)
	}

	lab.Scratch = t.TempDir()
	standIn := filepath.ToSlash(lab.Build(t, "windows", "builder-tests/programs/standin"))
	run(`New-Item -Force -ItemType Directory C:\k, C:\lab, C:\var\lib\kubelet | Out-Null`)
	inherited := run(`(Get-Acl (New-Item -Force -ItemType Directory C:\var\lib\kubelet\before)).AccessToString`)
	// Spooler stands in for containerd: Windows has it, and it may be stopped and started.
	run(`Set-Service Spooler -StartupType Manual; Stop-Service Spooler -Force`)
	source := fmt.Sprintf("communicator = \"winrm\"\nwinrm_host = %q\nwinrm_port = %d\nwinrm_username = %q\nwinrm_password = base64decode(%q)\nwinrm_use_ssl = %t\nwinrm_insecure = true",
		host, port, user, base64.StdEncoding.EncodeToString([]byte(password)), useSSL)
	install := fmt.Sprintf("provisioner \"kubelet\" {\nruntime_service = \"Spooler\"\nwinrm_use_ssl = %t\nwinrm_use_ntlm = false\nwinrm_insecure = true\n}", useSSL)
	upload := fmt.Sprintf("provisioner \"file\" {\nsource = %q\ndestination = \"C:/k/kubelet.exe\"\n}\n", standIn)
	built := lab.Run(t, "packer", "build", lab.Template(t, source, upload+install)).OK(t)
	assert.Contains(t, built, "(windows_service, live check)")
	assert.NotContains(t, built, "setting-unsupported")
	assert.NotContains(t, built, "fast upload failed")
	assert.NotContains(t, lab.Run(t, "packer", "build", lab.Template(t, source, install)).OK(t), "Changed:")

	t.Run("firewall", func(t *testing.T) {
		assert.Equal(t, "10250", run(`(Get-NetFirewallRule -DisplayName kubelet | Get-NetFirewallPortFilter).LocalPort`))
	})
	t.Run("rights", func(t *testing.T) {
		const othersWhoWrite = `@((Get-Acl %s).Access | Where-Object { $_.PropagationFlags -notmatch 'InheritOnly' -and ([int]$_.FileSystemRights -band 6) -and
			$_.IdentityReference -notmatch 'SYSTEM|Administrators' }).Count`
		for _, path := range []string{`C:\k\kubeletsvc.exe`, `C:\k\kubeletsvc.json`, `C:\var\lib\kubelet`} {
			assert.Equal(t, "0", run(fmt.Sprintf(othersWhoWrite, path)), path)
		}
		assert.ElementsMatch(t, strings.Split(inherited, "\n"),
			strings.Split(run(`(Get-Acl (New-Item -ItemType Directory C:\var\lib\kubelet\after)).AccessToString`), "\n"), "what subfolders inherit")
	})
	t.Run("dependency", func(t *testing.T) {
		assert.Equal(t, "Stopped", run(`(Get-Service Spooler).Status`), "the probe put it back")
		assert.Equal(t, "Running", run(`Start-Service kubelet; (Get-Service Spooler).Status`))
	})
	t.Run("recovery", func(t *testing.T) {
		run(`Set-Content C:\var\lib\kubelet\config.yaml '{}'; Set-Content C:\var\lib\kubelet\kubeadm-flags.env 'KUBELET_KUBEADM_ARGS="--v=2"'`)
		lab.Await(t, 90*time.Second, "recovery after the waiting launcher's exit", func() bool { return starts() == 1 })
		run(`Start-Sleep 3; Stop-Process -Force -Name kubelet`)
		lab.Await(t, time.Minute, "recovery after a crash", func() bool { return starts() == 2 })
		run(`Set-Content C:\var\lib\kubelet\config.yaml crash; Start-Sleep 3; Stop-Process -Force -Name kubelet`)
		lab.Await(t, 2*time.Minute, "recovery after failed starts", func() bool { return starts() >= 6 })
	})
	t.Run("remove", func(t *testing.T) {
		run(`Set-Content C:\var\lib\kubelet\config.yaml '{}'; Start-Sleep 15; C:\k\kubeletsvc.exe remove; exit $LASTEXITCODE`)
		assert.Equal(t, "0", run(`@(Get-Service kubelet -EA Ignore).Count + @(Get-NetFirewallRule -DisplayName kubelet -EA Ignore).Count`))
	})
}
