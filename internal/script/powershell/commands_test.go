package powershell

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/text/encoding/unicode"

	"github.com/kubeletsvc/packer-plugin-kubelet/internal/finding"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/script"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/target/winsys"
)

// afterScript runs a template's command that runs a script.
func afterScript(t *testing.T, text string) *script.Machine {
	m := newMachine(t, newDrive(t), map[string]string{`C:\boot.ps1`: text})
	Run(m, script.Command{Text: "powershell C:/boot.ps1"})
	return m
}

func TestHarmlessCommandsLeaveNoTrace(t *testing.T) {
	for _, text := range []string{
		`$ErrorActionPreference = 'Stop'; Write-Host "preparing kubelet"`,
		`$a = @{ b = [version]'1.2' }; if ($a.b -gt 1 -and (Test-Path D:\x)) { echo yes } else { exit 1 }`,
		`Stop-Service kubelet -Force; kubelet.exe --version; Add-MpPreference -ExclusionProcess C:\k\kubelet.exe`,
		`reg.exe add HKLM\Software\Example /v Count /d 1 /f; ctr.exe -n k8s.io images pull example.com/pause`,
		`if ($false) { Remove-Item C:\k\kubelet.exe }; function unused { C:\k\other.exe }`,
	} {
		m := afterScript(t, text)
		assert.Empty(t, m.Unknowns, text)
		assert.Empty(t, m.Edits, text)
	}
}

func TestChangesThatCanBeWorkedOutAreApplied(t *testing.T) {
	m := afterScript(t, `
		mkdir C:\etc; (Get-Content C:\k\flags.env) -replace 'a=1', 'a=2' | Set-Content C:\etc\new.env
		Add-Content C:\etc\new.env '# more'; Copy-Item C:\etc\new.env C:\k; Remove-Item C:\k\flags.env
		cmd /c 'echo text>C:\k\echoed'
		nssm set kubelet start SERVICE_AUTO_START; sc.exe config kubelet binPath= 'C:\k\other.exe a'`)
	assert.Empty(t, m.Unknowns)
	assert.Equal(t, "KUBELET_KUBEADM_ARGS=\"--a=2 --b=x,y\"\r\n# more\r\n", m.Read(`C:\k\new.env`))
	assert.Equal(t, "text\r\n", m.Read(`C:\k\echoed`))
	assert.Equal(t, script.No, m.Has(`C:\k\flags.env`))
	service, err := m.Windows.Service("kubelet")
	require.NoError(t, err)
	assert.Equal(t, &winsys.Service{BinPath: `C:\k\other.exe a`, Start: winsys.Automatic}, service)
}

func TestAServiceIsFoundHoweverItIsNamed(t *testing.T) {
	for _, text := range []string{
		`Set-Service -StartupType Disabled -Name kubelet`, `Set-Service -StartupType Disabled kubelet`,
		`Get-Service -Name kubelet | Set-Service -StartupType Disabled`,
	} {
		service, err := afterScript(t, text).Windows.Service("kubelet")
		require.NoError(t, err)
		assert.Equal(t, winsys.Disabled, service.Start, text)
	}
	assert.NotEmpty(t, afterScript(t, `Get-Service containerd | Stop-Service`).Losses)
	for _, start := range []string{`Get-Service containerd | Start-Service`, `Set-Service containerd -Status Running`} {
		assert.Empty(t, afterScript(t, "Stop-Service containerd; "+start).Losses, start)
	}
	m := afterScript(t, `if (Get-Service x) { Set-Service kubelet -StartupType Disabled }`)
	assert.Contains(t, m.Unknowns[0].Changes, finding.KubeletDisabled)
}

func TestAWildcardRemovesWhatItMatches(t *testing.T) {
	for _, text := range []string{`Remove-Item C:\k\*.EXE`, `cmd /c 'del /q C:\k\*.exe'`} {
		m := afterScript(t, text)
		assert.False(t, m.Files.Exists(`C:\k\nssm.exe`), text)
		assert.True(t, m.Files.Exists(`C:\k\flags.env`), text)
	}
}

func TestAFileOutOfAnArchiveMayExist(t *testing.T) {
	m := afterScript(t, `Expand-Archive -Force C:\a.zip C:\t`)
	assert.Equal(t, script.Maybe, m.Has(`C:\t\kubelet.exe`))
	assert.Equal(t, script.No, m.Has(`C:\u\kubelet.exe`))
}

func TestCommandsOfCmdAreApplied(t *testing.T) {
	m := newMachine(t, newDrive(t), nil)
	Run(m, script.Command{Text: "rem del C:\\k\\nssm.exe\r\nset N=a& mkdir C:\\d && cd C:\\d"},
		script.Command{Text: `echo 1%% ^& "x>y" 2>&1>>"%N% b" & copy /y C:\k\flags.env . & del /q C:\k\flags.env`})
	assert.Empty(t, m.Unknowns)
	assert.Equal(t, `1% & "x>y" `+"\r\n", m.Read(`C:\d\a b`))
	assert.Equal(t, script.Yes, m.Has(`C:\d\flags.env`))
	assert.Equal(t, script.No, m.Has(`C:\k\flags.env`))
	assert.Equal(t, script.Yes, m.Has(`C:\k\nssm.exe`))
}

func TestAScriptInUTF16IsRead(t *testing.T) {
	encoder := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder()
	encoded, err := encoder.String("Remove-Item C:/k/flags.env\r\n")
	require.NoError(t, err)
	m := afterScript(t, encoded)
	assert.Empty(t, m.Unknowns)
	assert.Equal(t, script.No, m.Has(`C:\k\flags.env`))
}

func TestOtherChangesNameTheirSubject(t *testing.T) {
	kubelet := finding.File(`C:\k\kubelet.exe`)
	for text, want := range map[string]finding.Subject{
		`foreach ($b in @('kubelet')) { curl.exe -sLo "C:/k/$b.exe" https://example.com }`: kubelet,
		`curl https://example.com -OutFile C:\k\kubelet.exe`:                               kubelet,
		`if ("` + script.Computed + `" -ne '') { rm C:\k\kubelet.exe }`:                    kubelet,
		`if (Get-Service x) { exit }; 'x' | Set-Content C:\k\kubelet.exe`:                  kubelet,
		`if (Get-Service x) { sc.exe config kubelet binPath= x }`:                          finding.KubeletService,
		`sp HKLM:\SYSTEM\CurrentControlSet\Services\kubelet ImagePath x`:                   finding.KubeletService,
		`sc.exe delete kubelet`: finding.KubeletService,
	} {
		m := afterScript(t, text)
		require.Len(t, m.Unknowns, 1, text)
		assert.Equal(t, []finding.Subject{want}, m.Unknowns[0].Changes, text)
		assert.False(t, m.Unknowns[0].Unreadable, text)
	}
}

func TestCodeThatWeCannotReadIsMarkedAndNeverQuoted(t *testing.T) {
	for _, text := range []string{
		`C:\k\other.exe hunter2`, `Invoke-Setup -Password hunter2`, `iwr https://example.com/hunter2 | iex`,
		`(New-Object Net.WebClient).DownloadFile('hunter2', 'x')`, `& 'token hunter2'`, `class hunter2 {}`,
	} {
		m := afterScript(t, text)
		require.NotEmpty(t, m.Unknowns, text)
		for _, unknown := range m.Unknowns {
			assert.True(t, unknown.Unreadable, text)
			assert.NotContains(t, unknown.What, "hunter2")
		}
	}
}

func TestWhatDoesNotExistDoesNothing(t *testing.T) {
	m := newMachine(t, newDrive(t), nil)
	m.Remove(`C:\k\nssm.exe`)
	Run(m, script.Command{Text: "powershell c:/absent.ps1"}, script.Command{Text: "nssm remove kubelet confirm"})
	assert.Empty(t, m.Unknowns)
	assert.Equal(t, []script.Absent{{Path: `c:\absent.ps1`}, {Path: "nssm"}}, m.Missing)
}
