// Package psscript makes random PowerShell scripts that start kubelet, to compare our reader with the real PowerShell.
package psscript

import (
	"fmt"
	"math/rand/v2"
	"strings"
)

// Kubelet is the program that each script starts once. FlagsFile is beside the script.
const Kubelet, FlagsFile = `C:\cases\kubelet.exe`, "flags.env"

// grammar has the forms of each kind of thing. <kind> stands for one of them. The first three forms of a kind must not
// lead back to it, because only those are used once a script is deep enough.
var grammar = map[string][]string{
	"script": {"<prelude>\n<statement>\n<statement>\n<statement>\n<statement>\n<launch>\n"},
	"prelude": {
		`$raw = Get-Content -Raw -Path "$PSScriptRoot\flags.env"
$s = ($raw -replace '(?s)^\s*KUBELET_KUBEADM_ARGS=("?)(.*?)\1\s*$', '$2').Trim(); $t = <word>; $a = @($s -split '\s+')`,
		`$raw = Get-Content "$PSScriptRoot/flags.env"
$s = $raw.TrimStart('KUBELET_KUBEADM_ARGS=').Trim('"'); $t = <word>; $a = <word>, <word>`,
		`param([string]$t = <word>, [switch]$Quiet)
$raw = gc (Join-Path $PSScriptRoot flags.env); $s = ($raw -split '=', 2)[1].Trim('"'); $a = @()`,
	},
	"statement": {
		"$t = <word>", "# a comment with 'one quote", "$a += <word>",
		"$s = <text>", "$T += <text>", "$a = <array>", "$a += <array>", "$a += <text>", "$script:t = <text>",
		"$env:SAMPLE = <text>; $t = \"$env:sample\"", "Write-Host <word> | Out-Null", "[string]$t = <array>",
		"if (<test>) { <statement>\n}",
		"if (<test>) {\n<statement>\n}\nelseif (<test>) { <statement>\n} else { <statement>\n}",
		"foreach ($item in <array>) { if ($item -eq 'a') { continue }; $a += \"--i=$item\" }",
		"foreach ($i in 1, 2, 3) { $t += \"$i\"; if (<test>) { break } }",
		"function Add-Flag($name, $value = 'v') { $t = 'inner'; return \"--$name=$value\" }\n" +
			"$a += Add-Flag one <word>; $a += Add-Flag -val <word> two",
		"try { $t = Get-Content C:\\absent -ErrorAction Stop } catch { <statement>\n} finally { $s += ' --last' }",
		"$t = (Get-Content C:\\absent).Trim()", "<# a\nblock #> $a = @(\n<word>\n<word>,\n<word>\n)",
		"$t = if (<test>) { <text> } else { <word> }", "$t = @\"\n--h=\"$s\" `$x\n\"@",
	},
	"word": {
		`'--v=2'`, `"--root=$env:SystemDrive/k"`, `'--empty=""'`, "\"--q=`\"a b`\"\"", `"--q=""x"""`, `'it''s'`, `''`,
		`'a'`, `'A b'`, `' pad '`, `'C:\k\'`, `'--e=memory<5%'`, `'--l=a=b,c=d'`, `'$x'`, "\"tab`there\"", `"a$"`, `'"'`,
	},
	"text": {
		"$s", "$t", "<word>",
		`"$s $t"`, `"${t}:x$($a[0])"`, `"--all=$a"`, `"$(<text>)"`, "('' + <text> + <text>)", "(<array> -join <separator>)",
		"(<text> -replace <pattern>, <replacement>)", "(<text> -replace <pattern>)",
		"([string]<text>).<method>", "$s.<method>", "(-join <array>)", "([string]@(<array>)[<number>])",
	},
	"method": {
		"Trim()", `Trim('"')`, "TrimStart('-vK')", "TrimEnd('2', ' ')", "ToLower()", "Replace('a', 'x y')",
		`Replace('"', '')`,
	},
	"array": {
		"$a", "@(<word>)", "(<word>, <word>)",
		"@()", "(<text> -split <pattern>)", "(<text> -split ' ', 2)", "([string]<text>).Split(<separator>)",
		"(@(<array>) + <text>)",
		"@(<array> | Where-Object { $_ })", `@(<array> | % { "[$_]" })`,
		"(@(<array>) -replace <pattern>, <replacement>)",
	},
	"test": {
		"$t", "$a", "<word>",
		"-not (<test>)", "<text> -eq <word>", "<text> -ne <word>", "$null -eq $unset", "(<test>) -and (<test>)",
		"(<test>) -or (<test>)", `Test-Path "$PSScriptRoot\flags.env"`, "Test-Path C:\\absent",
	},
	"pattern":     {`' '`, `'\s+'`, `'^--'`, `'(=)'`, `'A'`, `'"$'`, `'(\w)\1'`, `'[,=]'`, `'(?<=\d)\b'`, `'x*'`, `'\\'`},
	"replacement": {`''`, `'$1$1'`, `'[$&]'`, `'$$'`, `"$t"`, `'\'`, `' '`},
	"separator":   {`' '`, `','`, `'='`},
	"number":      {"0", "1", "-1", "7"},
	"launch": {
		"& '" + Kubelet + "' @a", Kubelet + " <argument> `\n  <argument> <argument>",
		"$exe = '" + Kubelet + "'; & $exe <argument> @a <argument> 2>&1 | Out-Null",
		`Invoke-Expression "` + Kubelet + ` --v=1 $s"`, `iex ("` + Kubelet + ` " + (<array> -join ' '))`,
	},
	"argument": {
		"$a", "$s", "<word>", "(<text>)", "(<array>)", "--t=$t", `--q="a b"`, "--e=''", "--l=a,b", "-v", "-v=3", "02",
		"$env:SystemDrive\\k", "--x=$($t)", "a>b", "$null", "a`$b", "-p:1",
	},
	"flags": {
		"--cloud-provider=external", "--node-labels=a=b,c/d=e <flags>", "",
		"--eviction-hard=memory.available<5% <flags>", `--p=\"a b\" <flags>`, `--d=C:\\k <flags>`, `--s="x y" <flags>`,
		"--m=a$b <flags>", "--register-with-taints=a=true:NoSchedule <flags>", "--empty= <flags>",
	},
}

// Outside has statements that our reader does not evaluate, though each changes what kubelet gets.
var Outside = []string{
	"$a = @{ x = 1 }.Keys", "switch ($s) { default { $a = @() } }", "$OFS = ';'", "$a[0] = 'x'",
	"Set-Variable a 'x'", "$a = $a | Select-Object -First 1", "$s = $s.PadLeft(90, 'x')", "$a = 1..3",
	"$a = [regex]::Split($s, 'a')", "trap { exit }", "$a, $s = $a", "Set-Alias Invoke-Expression Write-Host",
	"if ($s -match 'a') { $a = $Matches[0] }", "while ($a) { $a = @() }", "$s = '{0}' -f $s",
	"if ((Get-Date).Year -gt 2000) { exit }", "$a = $a | Sort-Object", "[Array]::Reverse($a)",
}

// New returns a script, and the content of its flags file.
func New(random *rand.Rand) (script, flagsFile string) {
	ending := []string{"\n", "\r\n"}[random.IntN(2)]
	script = strings.ReplaceAll(produce(random, "script", 0), "\n", ending)
	return script, fmt.Sprintf(`KUBELET_KUBEADM_ARGS="%s"%s`, produce(random, "flags", 0), ending)
}

func produce(random *rand.Rand, kind string, depth int) string {
	const deepest, simplest = 4, 3
	forms := grammar[kind]
	if depth >= deepest && kind != "word" {
		forms = forms[:simplest]
	}
	var text strings.Builder
	for i, part := range strings.Split(forms[random.IntN(len(forms))], "<") {
		inner, rest, _ := strings.Cut(part, ">")
		switch {
		case i == 0:
			text.WriteString(part)
		case grammar[inner] == nil:
			text.WriteString("<" + part)
		default:
			text.WriteString(produce(random, inner, depth+1) + rest)
		}
	}
	return text.String()
}
