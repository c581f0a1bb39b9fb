// Package acceptance tests a real Windows host for what Wine cannot show. It
// replaces the host's kubelet service, so give it a disposable one.
package acceptance

import (
	"fmt"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/kubeletsvc/packer-plugin-kubelet/builder-tests/lab"
)

// verify prints its result whatever the verdict.
const verify = `C:\k\kubeletsvc.exe verify --runtime-service=Spooler`

// setConfig returns the command that writes a valid configuration, with the stand-in kubelet's orders in a comment.
func setConfig(orders string) string {
	const config = "{apiVersion: kubelet.config.k8s.io/v1beta1, kind: KubeletConfiguration}"
	return fmt.Sprintf(`Set-Content C:\var\lib\kubelet\config.yaml '%s # %s'`, config, orders)
}

func TestRealWindows(t *testing.T) {
	h := connect(t)
	lab.Scratch = t.TempDir()
	results := newSummary("install", "firewall", "dependency", "recovery", "rights", "pod volumes", "running kubelet",
		"machine variables", "bad settings", "probe", "log reader", "pipe timeout", "shutdown", "remove",
		"PowerShell 5.1")
	t.Cleanup(func() { fmt.Print(results) })
	results.host = h.run(t, `"$((Get-CimInstance Win32_OperatingSystem).Caption) $([Environment]::OSVersion.Version)" +
		", PowerShell $($PSVersionTable.PSVersion)"`)

	var volumeRights []string
	if !results.run(t, "install", func(t *testing.T) { volumeRights = h.checkInstall(t) }) {
		return
	}
	// Each step builds on the state that the one before leaves.
	results.run(t, "firewall", h.checkFirewall)
	results.run(t, "dependency", h.checkDependency)
	results.run(t, "recovery", h.checkRecovery)
	results.run(t, "rights", h.checkRights)
	results.run(t, "pod volumes", func(t *testing.T) {
		after := h.rights(t, `New-Item -Force -ItemType File C:\var\lib\kubelet\pods\volume\file`)
		assert.ElementsMatch(t, volumeRights, after)
	})
	results.run(t, "running kubelet", h.checkRunningKubelet)
	results.run(t, "machine variables", h.checkMachineVariables)
	results.run(t, "bad settings", h.checkBadSettings)
	results.run(t, "probe", h.checkProbe)
	results.run(t, "log reader", h.checkLogReader)
	results.run(t, "pipe timeout", h.checkPipeTimeout)
	results.run(t, "shutdown", h.checkShutdown)
	results.run(t, "remove", h.checkRemoval)
	results.run(t, "PowerShell 5.1", h.checkPowerShell)
}

// checkInstall returns the rights that a pod's volume would have had before the install.
func (h host) checkInstall(t *testing.T) (volumeRights []string) {
	// Every user may modify everything, as on some Azure images.
	h.run(t, `New-Item -Force -ItemType Directory C:\k, C:\lab, C:\var\lib\kubelet, C:\etc\kubernetes | Out-Null
		foreach ($dir in 'C:\k', 'C:\var', 'C:\etc') { icacls.exe $dir /grant '*S-1-5-11:(OI)(CI)M' }`)
	volumeRights = h.rights(t, `New-Item -Force -ItemType File C:\var\lib\kubelet\before\volume\file`)
	// Spooler stands in for containerd: Windows has it, and it may be stopped and started.
	h.run(t, `Set-Service Spooler -StartupType Manual; Stop-Service Spooler -Force`)

	upload := fmt.Sprintf(`provisioner "file" {
		source = %q
		destination = "C:/k/kubelet.exe"
	}
	`, filepath.ToSlash(lab.Build(t, "windows", "builder-tests/programs/standin")))
	install := fmt.Sprintf(`provisioner "kubelet" {
		runtime_service = "Spooler"
		winrm_use_ssl = %t
		winrm_use_ntlm = false
		winrm_insecure = true
	}`, h.useSSL)
	// Nothing listens at this proxy, so an upload that went to it would fail.
	built := h.build(t, upload+install, "HTTP_PROXY=http://127.0.0.1:9", "HTTPS_PROXY=http://127.0.0.1:9")
	assert.Contains(t, built, "(windows_service, live check)")
	assert.NotContains(t, built, "setting-unsupported")
	assert.NotContains(t, built, "-writable")
	assert.NotContains(t, built, "fast upload failed")
	assert.NotContains(t, h.build(t, install), "Changed:")
	assert.Empty(t, h.run(t, `Get-ChildItem C:\Windows\Temp -Filter kubeletsvc-* -Name`))
	return volumeRights
}

func (h host) checkFirewall(t *testing.T) {
	port := h.run(t, `(Get-NetFirewallRule -DisplayName kubelet | Get-NetFirewallPortFilter).LocalPort`)
	assert.Equal(t, "10250", port)
}

func (h host) checkDependency(t *testing.T) {
	assert.Equal(t, "Stopped", h.run(t, `(Get-Service Spooler).Status`), "the probe starts no other service")
	assert.Equal(t, "Running", h.run(t, `Start-Service kubelet; (Get-Service Spooler).Status`))
}

func (h host) checkRecovery(t *testing.T) {
	h.run(t, setConfig("")+`
		Set-Content C:\var\lib\kubelet\kubeadm-flags.env 'KUBELET_KUBEADM_ARGS="--v=2"'`)
	lab.Await(t, 90*time.Second, "recovery after the waiting launcher's exit", func() bool { return h.starts(t) == 1 })
	h.run(t, `Start-Sleep 3; Stop-Process -Force -Name kubelet`)
	lab.Await(t, time.Minute, "recovery after a crash", func() bool { return h.starts(t) == 2 })
	h.run(t, setConfig("crash")+`; Start-Sleep 3; Stop-Process -Force -Name kubelet`)
	lab.Await(t, 2*time.Minute, "recovery after failed starts", func() bool { return h.starts(t) >= 6 })
	h.run(t, setConfig("")+`; Start-Sleep 20`)
}

func (h host) checkRights(t *testing.T) {
	h.run(t, `New-Item -Force C:\etc\kubernetes\manifests\pod.yaml, C:\etc\kubernetes\kubelet.conf.d\a.txt`)
	for _, path := range []string{
		`C:\k`, `C:\k\kubelet.exe`, `C:\k\kubeletsvc.exe`, `C:\k\kubeletsvc.json`,
		`C:\var\lib\kubelet`, `C:\var\lib\kubelet\pki`, `C:\var\log\kubelet`, `C:\var\log\kubelet\kubelet.err.log`,
		`C:\var\lib\kubelet\config.yaml`, `C:\var\lib\kubelet\kubeadm-flags.env`,
		`C:\etc\kubernetes\manifests`, `C:\etc\kubernetes\manifests\pod.yaml`, `C:\etc\kubernetes\kubelet.conf.d\a.txt`,
	} {
		assert.Empty(t, h.otherWriters(t, path), path)
	}
	assert.Contains(t, h.run(t, `icacls.exe C:\k\kubelet.exe /grant '*S-1-5-11:M'; `+verify), "path-writable")
	assert.NotContains(t, h.run(t, `icacls.exe C:\k\kubelet.exe /remove '*S-1-5-11'; `+verify), "path-writable")
}

func (h host) checkRunningKubelet(t *testing.T) {
	// Only a verify that could read the SYSTEM process's command line knows that it is out of date.
	stale := h.run(t, `Set-Content C:\var\lib\kubelet\kubeadm-flags.env 'KUBELET_KUBEADM_ARGS="--v=3"'; `+verify)
	assert.Contains(t, stale, "running check")
	assert.Contains(t, stale, "--v=2")
	assert.NotContains(t, stale, "container-runtime-endpoint")
	for _, name := range []string{"kubelet.log", "kubelet.err.log"} {
		assert.Contains(t, h.run(t, `Get-Content C:\var\log\kubelet\`+name), "the stand-in is up", name)
	}
}

func (h host) checkMachineVariables(t *testing.T) {
	const service = `HKLM:\SYSTEM\CurrentControlSet\Services\kubelet`
	usual := h.run(t, `(Get-ItemProperty `+service+`).ImagePath`)
	setBinPath := func(binPath string) {
		h.run(t, fmt.Sprintf(`Set-ItemProperty %s ImagePath -Type ExpandString '%s'`, service, binPath))
	}
	setBinPath(strings.ReplaceAll(usual, `C:\k`, "%KUBE_DIR%"))
	defer setBinPath(usual)
	h.run(t, `[Environment]::SetEnvironmentVariable('KUBE_DIR', 'C:\k', 'Machine')`)
	defer h.run(t, `[Environment]::SetEnvironmentVariable('KUBE_DIR', $null, 'Machine')`)
	verified := h.run(t, `$env:KUBE_DIR = 'C:\elsewhere'; `+verify+` --verify-method=static --verbose`)
	assert.Contains(t, verified, `Command line: C:\k\kubelet.exe`)
}

func (h host) checkBadSettings(t *testing.T) {
	h.run(t, `Stop-Service kubelet; Copy-Item C:\k\kubeletsvc.json C:\lab\settings.json`)
	defer h.run(t, `Copy-Item C:\lab\settings.json C:\k\kubeletsvc.json; Start-Service kubelet`)
	h.run(t, `Set-Content C:\k\kubeletsvc.json damaged; Start-Service kubelet -EA Ignore; Start-Sleep 3`)
	assert.Contains(t, h.run(t, `Get-Content C:\var\log\kubelet\kubelet.err.log`), "run kubeletsvc install again")
}

// checkProbe shows that the real SCM takes the service's dependencies and recovery actions away, and back.
func (h host) checkProbe(t *testing.T) {
	const settings = `sc.exe qc kubelet; sc.exe qfailure kubelet; (Get-Service Spooler).Status`
	h.run(t, `Stop-Service kubelet; Stop-Service Spooler -Force`)
	defer h.run(t, `Start-Service kubelet`)
	before := h.run(t, settings)
	assert.Contains(t, h.run(t, verify), "live check")
	assert.Equal(t, before, h.run(t, settings))
}

// checkLogReader holds the log as Get-Content -Wait does, for long enough to fill it three times.
func (h host) checkLogReader(t *testing.T) {
	defer h.run(t, setConfig("")+`; Restart-Service kubelet`)
	h.run(t, `Stop-Service kubelet; Remove-Item C:\var\log\kubelet\*; `+setConfig("chatter")+`
		Start-Service kubelet; Start-Sleep 1
		$reader = [IO.File]::Open('C:\var\log\kubelet\kubelet.err.log', 'Open', 'Read', 'ReadWrite')
		while ([int](Get-Content C:\lab\heartbeat) -lt 1600) { Start-Sleep 1 }
		$reader.Close(); Stop-Service kubelet`)
	missing := h.run(t, `$beats = Select-String 'beat (\d+) ' C:\var\log\kubelet\kubelet.err*.log |
		ForEach-Object { [int]$_.Matches[0].Groups[1].Value }
		0..1500 | Where-Object { $beats -notcontains $_ }`)
	assert.Empty(t, missing)
}

// checkPipeTimeout shortens the limit, because the SCM would need a reboot to learn of a longer one.
func (h host) checkPipeTimeout(t *testing.T) {
	const value = `HKLM:\SYSTEM\CurrentControlSet\Control ServicesPipeTimeout`
	restore := `Remove-ItemProperty ` + value
	if usual := h.run(t, `(Get-ItemProperty `+value+` -EA Ignore).ServicesPipeTimeout; exit 0`); usual != "" {
		restore = `Set-ItemProperty ` + value + ` ` + usual
	}
	defer h.run(t, restore+`; `+setConfig("")+`; Start-Sleep 25; Start-Service kubelet`)
	h.run(t, `Stop-Service kubelet; Set-ItemProperty `+value+` 12000 -Type DWord; `+setConfig("stall")+`
		Start-Service kubelet -EA Ignore; Start-Sleep 3`)
	assert.Contains(t, h.run(t, `Get-Content C:\var\log\kubelet\kubelet.err.log`), "control manager in 10s")
}

func (h host) checkShutdown(t *testing.T) {
	if setting("REBOOT", "false") != "true" {
		t.Skip("restarts the host, so it needs KUBELETSVC_WINDOWS_REBOOT=true")
	}
	h.run(t, setConfig("linger")+`; Restart-Service kubelet; Start-Sleep 3`)
	h.run(t, `Remove-Item C:\var\log\kubelet\*, C:\lab\starts.log; shutdown.exe /r /t 2`)
	lab.Await(t, 15*time.Minute, "kubelet's start after the reboot", func() bool {
		started, _, _, err := h.client.RunPSWithContext(t.Context(), `Test-Path C:\lab\starts.log`)
		return err == nil && strings.HasPrefix(started, "True")
	})
	log := h.run(t, `Get-Content C:\var\log\kubelet\kubelet.err.log`)
	assert.Contains(t, log, "the stand-in has finished lingering")
}

func (h host) checkRemoval(t *testing.T) {
	h.run(t, `C:\k\kubeletsvc.exe remove; exit $LASTEXITCODE`)
	assert.Equal(t, "0", h.run(t, `@(Get-Service kubelet -EA Ignore).Count`))
	assert.Equal(t, "0", h.run(t, `@(Get-NetFirewallRule -DisplayName kubelet -EA Ignore).Count`))
	assert.Contains(t, h.otherWriters(t, `C:\k`), "Authenticated Users", "the earlier rights are back")
}
