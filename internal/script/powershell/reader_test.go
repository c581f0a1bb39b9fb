package powershell

import (
	"context"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/kubeletsvc/packer-plugin-kubelet/internal/base/pos"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/base/testkit"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/kubelet/flags"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/script"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/target"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/target/winsys"
)

// newDrive has kubelet, nssm, a flags file and a service.
func newDrive(t testing.TB) *target.Target {
	root := t.TempDir()
	testkit.Tree{
		"c/k/kubelet.exe": "MZ", "c/k/nssm.exe": "MZ", "c/k/other.exe": "MZ", "c/windows/system32/hosts": "",
		"c/k/flags.env": `KUBELET_KUBEADM_ARGS="--a=1 --b=x,y"` + "\n",
	}.Write(t, root)
	drive := target.Folder(target.Windows, root)
	settings := winsys.NewMemory(nil)
	drive.Windows = settings
	variables := winsys.Values{"Path": {Type: winsys.String, Text: `C:\k`}}
	require.NoError(t, settings.SetValues(target.EnvironmentKey, variables))
	service := &winsys.Service{BinPath: `C:\k\kubelet.exe`, Start: winsys.Manual}
	require.NoError(t, settings.SetService(context.Background(), "kubelet", service))
	return drive.Target
}

func newMachine(t testing.TB, drive *target.Target, files map[string]string) *script.Machine {
	overlay := drive.Overlay()
	for name, content := range files {
		require.NoError(t, overlay.Write.WriteFile(name, []byte(content), 0o644))
	}
	return script.NewMachine(overlay)
}

func follow(m *script.Machine, program, arguments string) Start {
	return Follow(m, Service{
		At: pos.Origin{File: "AppParameters"}, Program: program, Arguments: arguments, Folder: `C:\k`,
		Environment: map[string]flags.Word{"LEVEL": {Text: "4"}},
		IsKubelet:   func(program string) bool { return m.Files.Program(program) == "kubelet" },
	})
}

func followScript(t testing.TB, drive *target.Target, text string) Start {
	return follow(newMachine(t, drive, map[string]string{`C:\k\start.ps1`: text}), "powershell", `C:\k\start.ps1`)
}

func argumentsOf(t *testing.T, start Start) string {
	require.NotNil(t, start.Launch, "%+v", start)
	return strings.Join(flags.Texts(start.Launch.Argv[1:]), "|")
}

const readFlags = `$f = (Get-Content C:\k\flags.env).TrimStart('KUBELET_KUBEADM_ARGS=').Trim('"')` + "\n"

func TestScriptsOfTheSubset(t *testing.T) {
	drive := newDrive(t)
	for text, want := range map[string]string{
		`kubelet --v=2 --x="a b" --y='' a,b`:                                           "--v=2|--x=a b|--y=|a,b",
		readFlags + `kubelet $f`:                                                       "--a=1 --b=x,y",
		readFlags + `$a = $f -split '\s+'; & "C:\k\kubelet.exe" @a`:                    "--a=1|--b=x,y",
		readFlags + `iex "kubelet --h=$(hostname) $f"`:                                 "--h=$(hostname)|--a=1|--b=x,y",
		readFlags + `Start-Process kubelet -Wait -ArgumentList '--v=1', $f`:            "--v=1|--a=1|--b=x,y",
		`kubelet '--r=""' '' $null "--d=$env:SystemDrive\k" --v=$env:LEVEL`:            `--r=|--d=C:\k|--v=4`,
		`kubelet ('"ab"' -replace '^("?)(.*?)\1$', '$2')`:                              "ab",
		`if ('A' -eq 'a' -and $null -eq $b) { kubelet b }`:                             "b",
		`function f($a, $b = 2) { "$a$b" }; kubelet (f 1) (f -b 3 4)`:                  "12|43",
		`$a = @(); foreach ($i in 1, 2) { $a += "-$i" }; kubelet $a`:                   "-1|-2",
		`kubelet ('a', '', 'b' | ? { $_ } | % { $_.Replace('a', 'A') })`:               "A|b",
		`try { gc C:\none -ea Stop; kubelet a } catch { kubelet b }`:                   "b",
		`$a = (gc C:\none).Trim(); kubelet --x=$a`:                                     "--x=",
		`if (Test-Path $PSScriptRoot\flags.env) { .\kubelet.exe yes }`:                 "yes",
		"$a = ' A '.Trim().\n  ToLower(); kubelet $a":                                  "a",
		`$e = 'x'; try { throw } catch { $e = 'y' } finally { $e += 'z' }; kubelet $e`: "yz",
		`$env:A = 1; if (Test-Path env:A) { cd C:\; kubelet (Join-Path a b) -p:1 }`:    `a\b|-p:1`,
		"#Requires -Version 5.1\nkubelet ('a b', 'c' -split ' ')[-2]":                  "b",
		`kubelet 'a b\' c`: `a b" c`,
		`kubelet --version; kubelet "--ip=$((Get-NetIPAddress).IPAddress)"`: "--ip=$(get-netipaddress)",
		"\ufeff# caf\u00e9\r\nkubelet `\r\n  --v=2\r\n":                     "--v=2",
	} {
		t.Run(text, func(t *testing.T) {
			start := followScript(t, drive, text)
			assert.Empty(t, start.Unknown)
			assert.Empty(t, start.Change)
			assert.Equal(t, want, argumentsOf(t, start))
		})
	}
}

func TestWhatIsOutsideTheSubsetIsUnknownWithItsLine(t *testing.T) {
	drive := newDrive(t)
	for _, line := range []string{
		`$a = @{ b = 1 }`, `$a = 'x'.PadLeft(3)`, `$a = [version]'1.2'`, `switch (1) { 1 { } }`, `Invoke-Something`,
		`C:\k\other.exe`, `if (Get-Service x) { exit 1 }`, `trap { }`, `$a = "unclosed`, "echo \u201cx\u201d",
		`$OFS = ','`, `kubelet -v=2.5`, `kubelet '\"a b\"'`, `kubelet a, b`, `kubelet --% x`, `$a = 'a b'.Split('ab')`,
		`while (-not (Test-Path C:\ready)) { sleep 1 }`, `iex (Get-Date)`, `[IO.File]::Delete('C:\k\flags.env')`,
		`Set-StrictMode -Version 2; $unset`, `Start-Process kubelet`, `#Requires -Modules Absent`,
		`do { $i++ } until ($i -gt 3)`, `try { gsv x } catch [IO.IOException] { }`, `$a = 1 + 2 * 3`, `$a = --$b`,
		`$a = 'b' -not 'c'`, `$a -- 1`, `[string] -eq $a = 1`,
	} {
		start := followScript(t, drive, "$before = 1\n"+line+"\nkubelet --v=2")
		assert.NotEmpty(t, start.Unknown.Text, line)
		if !strings.Contains(line, "unclosed") {
			assert.Equal(t, `C:\k\start.ps1:2`, start.Unknown.String(), line)
		}
	}
}

func TestBothWaysOfAnUndecidedConditionAreFollowed(t *testing.T) {
	start := followScript(t, newDrive(t), `
		function Get-Runtime { if (Get-Service docker) { return 'docker' }; 'containerd' }
		$a = '--v=2', "--ip=$(Get-NetIPAddress)"
		if ((Get-Runtime) -eq 'docker') { $a += '--one' } else { $a += '--two', '--three' }
		kubelet $a`)
	assert.Equal(t, "--v=2|--ip=$(get-netipaddress)|$(...)", argumentsOf(t, start))
	assert.Equal(t, 3, start.Launch.FirstOpen)
	assert.False(t, start.MayReadAnything)
	assert.Equal(t, 3, start.Launch.Argv[1].Line)
}

func TestAModuleKeepsItsVariables(t *testing.T) {
	files := map[string]string{
		`C:\k\start.ps1`: `$name = 'outer'; ipmo $PSScriptRoot\lib.psm1; kubelet (Get-Name) $name`,
		`C:\k\lib.psm1`:  `$name = 'inner'; function Get-Name { $name }`,
	}
	start := follow(newMachine(t, newDrive(t), files), "powershell", `C:\k\start.ps1`)
	assert.Empty(t, start.Unknown)
	assert.Equal(t, "inner|outer", argumentsOf(t, start))
}

func TestEveryOtherWayToReadAFileIsNoticed(t *testing.T) {
	drive := newDrive(t)
	for _, reading := range []string{
		`cmd /c type C:\k\flags.env`, `findstr ARGS C:\k\flags.env`, `[IO.File]::ReadAllText('C:\k\flags.env')`,
		`Select-String ARGS C:\k\flags.env`, `Get-Item C:\k\flags.env | Get-Content`, `Get-Content C:\k\*.env`,
		`Import-Csv C:\k\flags.env`, `(New-Object IO.StreamReader C:\k\flags.env).ReadLine()`,
	} {
		assert.True(t, followScript(t, drive, "kubelet ("+reading+")").MayReadAnything, reading)
	}
}

func TestAScriptThatStopsSaysWhy(t *testing.T) {
	start := followScript(t, newDrive(t), "$ErrorActionPreference = 'Stop'\ngc C:\\none\nkubelet")
	assert.Nil(t, start.Launch)
	assert.Empty(t, start.Unknown)
	assert.Equal(t, flags.Word{Text: `C:\none does not exist`, Origin: pos.Origin{File: `C:\k\start.ps1`, Line: 2}},
		start.Failure)
}

func TestAChangeIsSeenBeforeAndAfterTheLaunch(t *testing.T) {
	drive := newDrive(t)
	for text, want := range map[string]string{
		`mkdir -Force C:\k; kubelet`:      "",
		`mkdir -Force C:\logs; kubelet`:   `changes C:\logs`,
		`kubelet > C:\k\log`:              `changes C:\k\log`,
		`ipconfig /all; kubelet`:          "",
		`ipconfig /release; kubelet`:      "runs ipconfig",
		`$f = gi C:\k; $f.Attributes = 2`: "sets a property of what may be a file",
		`kubeadm version; kubelet`:        "",
		`other --help; kubelet`:           "has the command other.exe",
		`kubelet; Start-Service x`:        "runs Start-Service",
		`if (Get-Date) { other }`:         "has the command other.exe",
		`kubelet; & { sp HKLM:\x -N a }`:  "changes the registry",
	} {
		assert.Equal(t, want, followScript(t, drive, text).Change.Text, text)
	}
}

func TestCommandLines(t *testing.T) {
	drive := newDrive(t)
	files := map[string]string{
		`C:\k\start.ps1`: `param($Name = 'none') kubelet $Name '--r=""'`,
		`C:\k\start.cmd`: "@echo off\r\nset \"A=--v=2\"\r\n%~dp0kubelet.exe %A% ^\r\n %* 2>&1\r\n",
	}
	for _, c := range []struct{ program, arguments, want string }{
		{"powershell", `-ep Bypass -NoProfile C:\k\start.ps1`, "none|--r="},
		{"powershell", `-File start.ps1 -Name "a b"`, "a b|--r="},
		{"powershell", `-Command "& 'C:\k\start.ps1' x"`, "x|--r="},
		{"pwsh", `C:\k\start.ps1`, `none|--r=""`},
		{"cmd", `/c C:\k\start.cmd "a b"`, "--v=2|a b"},
		{"cmd", `/s /c "powershell .\start.ps1 y"`, "y|--r="},
	} {
		start := follow(newMachine(t, drive, files), c.program, c.arguments)
		assert.Empty(t, start.Unknown, c.arguments)
		assert.Equal(t, c.want, argumentsOf(t, start), c.arguments)
	}
}

func TestNothingIsDecidedAfterAnotherBatchFile(t *testing.T) {
	drive := newDrive(t)
	for text, want := range map[string]string{
		"launch.cmd":              "",
		"call env.cmd\r\nkubelet": "another batch file",
		"call launch.cmd":         "",
	} {
		files := map[string]string{`C:\k\start.cmd`: text, `C:\k\env.cmd`: "set A=1", `C:\k\launch.cmd`: "kubelet"}
		start := follow(newMachine(t, drive, files), "cmd", `/c C:\k\start.cmd`)
		assert.NotNil(t, start.Launch, text)
		assert.Equal(t, want, start.Unknown.Text, text)
	}
}

func TestABatchFileWithoutCallNeverComesBack(t *testing.T) {
	files := map[string]string{`C:\k\start.cmd`: "env.cmd\r\nkubelet", `C:\k\env.cmd`: "set A=1"}
	start := follow(newMachine(t, newDrive(t), files), "cmd", `/c C:\k\start.cmd`)
	assert.Nil(t, start.Launch)
	assert.Empty(t, start.Unknown)
}

func TestAProfileAndThePolicyCount(t *testing.T) {
	m := newMachine(t, newDrive(t), nil)
	require.NoError(t, m.Write.MkdirAll(`C:\Windows\System32\WindowsPowerShell\v1.0`))
	m.Put(`C:\Windows\System32\WindowsPowerShell\v1.0\profile.ps1`, `$v = 'profile'`)
	assert.Equal(t, "--v=profile", argumentsOf(t, follow(m, "powershell", `kubelet --v=$v`)))
	assert.Equal(t, "--v=", argumentsOf(t, follow(m, "powershell", `-nop kubelet --v=$v`)))

	require.NoError(t, m.Configure.SetValues(`SOFTWARE\Microsoft\PowerShell\1\ShellIds\Microsoft.PowerShell`,
		winsys.Values{"ExecutionPolicy": {Type: winsys.String, Text: "AllSigned"}}))
	assert.Contains(t, follow(m, "powershell", `kubelet`).Unknown.Text, "AllSigned")
	assert.Empty(t, follow(m, "powershell", `-ExecutionPolicy Bypass kubelet`).Unknown)
}

var hostile = map[string]string{
	"size":      strings.Repeat("$a = 1\n", maxSize),
	"brackets":  "$a = " + strings.Repeat("(", 100_000),
	"strings":   strings.Repeat(`"$(`, 50_000),
	"chain":     "$a = 1" + strings.Repeat("+1", 100_000),
	"members":   "$a" + strings.Repeat(".b", 100_000),
	"recursion": "function f { f; f }; f",
	"itself":    `& $PSCommandPath; & $PSCommandPath`,
	"doubling":  `$a = 'x'` + strings.Repeat("; $a += $a", 99),
	"array":     `$a = 1, 2` + strings.Repeat("; $a += $a", 99),
	"nested":    `$a = 1` + strings.Repeat("; $a = $a, $a", 99) + "; $a.X()",
	"loops":     strings.Repeat(`foreach ($i in 1,2,3,4,5,6,7,8,9) {`, 20) + strings.Repeat("}", 20),
	"pattern":   `'` + strings.Repeat("a", 50) + `!' -replace '^(a|aa|a?)+$'`,
}

func TestLimitsEndAHostileScriptQuickly(t *testing.T) {
	drive := newDrive(t)
	for name, text := range hostile {
		began := time.Now()
		start := followScript(t, drive, text+"\nkubelet")
		assert.NotEmpty(t, start.Unknown.Text, name)
		assert.Less(t, time.Since(began), 10*time.Second, name)
	}
}

func FuzzScript(f *testing.F) {
	drive := newDrive(f)
	for _, seed := range []string{
		readFlags + `iex "kubelet $f"`, `param([string]$a = 'x') try { $a[0] } catch [X] { throw } finally { }`,
		"@\"\n$(1, 2 -join '-')\n\"@ | sc C:\\k\\x 2>&1", `do { $i++; if (gsv) { break } } until ($i -gt 3)`,
		`nssm set kubelet Start x; sc.exe config kubelet start= auto; cmd /c "echo a>b & del c || set d=%e%"`,
		`'a b' -split '(\s)', 2 | % { '{0}' -f $_.Substring(0, 1) }; switch (1) { 1 { @{ a = 1 } } }`,
	} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		if start := followScript(t, drive, text); start.Launch != nil {
			assert.False(t, strings.ContainsFunc(strings.Join(flags.Texts(start.Launch.Argv), ""), isMark))
		}
		Run(newMachine(t, drive, nil), script.Command{Text: text})
	})
}
