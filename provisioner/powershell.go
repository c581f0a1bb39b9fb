package provisioner

import (
	"encoding/base64"
	"encoding/binary"
	"maps"
	"slices"
	"strings"
	"unicode/utf16"

	"github.com/kubeletsvc/packer-plugin-kubelet/internal/base/quote"
)

// The scripts suit PowerShell 5.1 and 7. Encoded, each must fit cmd.exe's
// limit of 8191 characters, so they carry no comments and little indentation.

// variables are a script's inputs, by name. They reach it as text, whatever they hold.
type variables map[string]string

// powerShell returns the command that runs a script with these variables set.
// It is encoded, so that it means the same under cmd.exe and PowerShell.
func powerShell(script string, values variables) string {
	var source strings.Builder
	source.WriteString(prologue)
	for _, name := range slices.Sorted(maps.Keys(values)) {
		source.WriteString("$" + name + " = " + quote.PowerShell(values[name]) + "\n")
	}
	source.WriteString(script)

	utf16LE, _ := binary.Append(nil, binary.LittleEndian, utf16.Encode([]rune(source.String()))) // Numbers always encode.
	return "powershell -NoProfile -NonInteractive -InputFormat None -EncodedCommand " +
		base64.StdEncoding.EncodeToString(utf16LE)
}

// prologue makes any error end the script, as plain text on standard error.
const prologue = `$ErrorActionPreference = 'Stop'
$ProgressPreference = 'SilentlyContinue'
trap { [Console]::Error.WriteLine($_.ToString()); exit 1 }
`

const hashFunction = `function Hash($path) {
 $stream = [IO.File]::OpenRead($path)
 try { $sum = [Security.Cryptography.SHA256]::Create().ComputeHash($stream) } finally { $stream.Close() }
 [BitConverter]::ToString($sum).Replace('-', '').ToLower()
}
`

// removeFunction removes $dir. It retries, because a virus scanner may still hold the program.
const removeFunction = `function RemoveDir {
 foreach ($attempt in 1..40) {
  if (![IO.Directory]::Exists($dir)) { return }
  try { [IO.Directory]::Delete($dir, $true) } catch { if ($attempt -eq 40) { throw }; Start-Sleep -m 250 }
 }
}
`

// claimFunction reports whether this script is the first to claim $dir.
const claimFunction = `function Claim {
 try { [IO.File]::Open("$dir\` + claimName + `", 'CreateNew').Close(); $true } catch { $false }
}
`

// detectScript describes the guest and its $launcher, in whose path "?:" stands for the system drive.
const detectScript = hashFunction + `"arch=$env:PROCESSOR_ARCHITECTURE"
"windows=$env:SystemRoot"
$launcher = $launcher.Replace('?:', $env:SystemDrive)
if ([IO.File]::Exists($launcher)) { "hash=$(Hash $launcher)" }
`

// makeDirScript admits only SYSTEM, administrators and the owner to $dir, since the options may hold secrets.
const makeDirScript = `$null = [IO.Directory]::CreateDirectory($dir)
$null = icacls.exe $dir /inheritance:r /grant '*S-1-5-18:(OI)(CI)F' '*S-1-5-32-544:(OI)(CI)F' '*S-1-3-4:(OI)(CI)F'
`

// receiveScript fills $dir from standard input, and prints each file's hash. A file is
// its name, lines of base64 and an empty line, and a further empty line ends the list.
// If the input ends early or is silent for $seconds, the script removes $dir.
//
// It reads the raw stream, because [Console]::In can hang on a pipe under
// PowerShell 5.1, and does not let a read time out.
const receiveScript = hashFunction + removeFunction + makeDirScript + `
$reader = [IO.StreamReader]::new([Console]::OpenStandardInput(), [Text.Encoding]::ASCII, $false, 65536)
function NextLine {
 $read = $reader.ReadLineAsync()
 if (!$read.Wait(1000 * [int]$seconds) -or $null -eq $read.Result) { throw 'the upload stopped' }
 $read.Result
}
try {
 while ($name = NextLine) {
  $file = [IO.File]::Create("$dir\$name")
  try {
   while ($line = NextLine) { $bytes = [Convert]::FromBase64String($line); $file.Write($bytes, 0, $bytes.Length) }
  } finally { $file.Close() }
  "$name=$(Hash "$dir\$name")"
 }
} catch { RemoveDir; throw }
`

// watchUploadScript stays until the file $last is in $dir. It removes $dir if nothing
// arrives for $seconds. Packer's WinRM upload first collects each file in a temporary one.
const watchUploadScript = removeFunction + `$idle = [Diagnostics.Stopwatch]::StartNew()
$before = 0
while ([IO.Directory]::Exists($dir) -and ![IO.File]::Exists("$dir\$last")) {
 $size = 0
 foreach ($name in [IO.Directory]::GetFiles($dir) + [IO.Directory]::GetFiles($env:TEMP, 'winrmcp-*.tmp')) {
  $size += [IO.FileInfo]::new($name).Length
 }
 if ($size -ne $before) { $before = $size; $idle.Restart() }
 if ($idle.Elapsed.TotalSeconds -gt [int]$seconds) { RemoveDir }
 Start-Sleep -m 200
}
`

const removeScript = removeFunction + "RemoveDir\n"

// removeIfUnclaimedScript also removes a folder on a full disk, where nobody can make the claim.
const removeIfUnclaimedScript = removeFunction + claimFunction +
	`if ((Claim) -or ![IO.File]::Exists("$dir\` + claimName + `")) { RemoveDir }
`

// watchInputScript tidies up once a byte, or the end, arrives on standard input.
const watchInputScript = "$null = [Console]::OpenStandardInput().ReadByte()\n" + removeIfUnclaimedScript

// runScript claims $dir, unpacks $archive if there is one, runs $program, and removes $dir.
// It starts the program through .NET, because PowerShell 5.1 would turn
// the program's standard error into errors of its own.
const runScript = hashFunction + claimFunction + `if (!(Claim)) { throw "the staging folder $dir is gone" }
try {
 if ($archive) {
  $packed = [IO.File]::OpenRead($archive)
  $packed = [IO.Compression.GZipStream]::new($packed, [IO.Compression.CompressionMode]::Decompress)
  $plain = [IO.File]::Create($program)
  try { $packed.CopyTo($plain) } finally { $plain.Close(); $packed.Close() }
  if ((Hash $program) -ne $hash) { throw 'the guest program was damaged on its way to the guest; run the build again' }
 }
 $start = [Diagnostics.ProcessStartInfo]::new($program, $arguments)
 $start.UseShellExecute = $false
 $start.RedirectStandardOutput = $true
 $process = [Diagnostics.Process]::Start($start)
 $result = $process.StandardOutput.ReadToEnd()
 $process.WaitForExit()
} finally { try { [IO.Directory]::Delete($dir, $true) } catch {} }
[Console]::Out.Write($result)
exit $process.ExitCode
`
