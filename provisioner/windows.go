package provisioner

import (
	"cmp"
	"context"
	"encoding/base64"
	"encoding/binary"
	"errors"
	"fmt"
	"strings"
	"unicode/utf16"

	"github.com/kubeletsvc/packer-plugin-kubelet/internal/quote"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/spec"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/tree"
	"github.com/kubeletsvc/packer-plugin-kubelet/provisioner/payload"
)

// windowsGuest is reached over WinRM or SSH. Its scripts suit PowerShell 5.1 and 7.
type windowsGuest struct {
	*session
	arch, installedHash string
	style               tree.Style
	dir, program        string
	// unpack is run before the program, if an archive of it was uploaded.
	unpack string
}

// powerShell encodes a script, so that it means the same under cmd.exe and PowerShell.
func powerShell(script string) string {
	var encoded []byte
	for _, unit := range utf16.Encode([]rune("$ErrorActionPreference='Stop';$ProgressPreference='SilentlyContinue';" +
		"trap{[Console]::Error.WriteLine($_.ToString());exit 1}\n" + script)) {
		encoded = binary.LittleEndian.AppendUint16(encoded, unit)
	}
	return "powershell -NoProfile -NonInteractive -InputFormat None -EncodedCommand " + base64.StdEncoding.EncodeToString(encoded)
}

const hashFunction = `function Hash($p){$f=[IO.File]::OpenRead($p)
try{[BitConverter]::ToString([Security.Cryptography.SHA256]::Create().ComputeHash($f)).Replace('-','').ToLower()}finally{$f.Close()}}
`

func detectWindows(ctx context.Context, s *session) (transport, error) {
	// A path without a drive is on the system drive, whichever that is.
	launcher := s.config.spec.LauncherPath(tree.Style{Drive: "?:"})
	out, err := s.run(ctx, powerShell(hashFunction+`"arch=$env:PROCESSOR_ARCHITECTURE";"windows=$env:SystemRoot"
$p=`+quote.PowerShell(launcher)+`.Replace('?:',$env:SystemDrive);if([IO.File]::Exists($p)){"hash=$(Hash $p)"}`), "")
	if err != nil {
		return nil, err
	}
	systemRoot, _ := fact(out.stdout, "windows")
	switch {
	case out == output{}:
		return nil, errors.New(`the guest answers nothing, as with communicator = "none"; connect with ssh or winrm, or use a chroot builder`)
	case len(systemRoot) < 2:
		return nil, fmt.Errorf("cannot tell the guest's operating system: neither uname nor PowerShell answered (%w)", out.failure())
	}
	g := &windowsGuest{session: s, style: tree.Style{Drive: systemRoot[:2]}}
	g.arch, _ = fact(out.stdout, "arch")
	g.installedHash, _ = fact(out.stdout, "hash")
	g.dir = g.style.Path(cmp.Or(s.config.stagingDirectory, systemRoot+`\Temp`), stagingName())
	return g, nil
}

func (g *windowsGuest) platform() string { return "windows/" + strings.ToLower(g.arch) }

func (g *windowsGuest) path(name string) string { return g.style.Path(g.dir, name) }

func (g *windowsGuest) stage(ctx context.Context, program payload.Program, options []byte) error {
	var files []file
	if g.installedHash == program.SHA256() {
		g.ui.Say("The guest has this build already, so it is not uploaded")
		g.program = g.config.spec.LauncherPath(g.style)
	} else {
		g.program = g.path("kubeletsvc.exe")
		files = append(files, file{"kubeletsvc.gz", program.Gzipped})
		g.unpack = fmt.Sprintf(hashFunction+`$in=[IO.File]::OpenRead(%s);$out=[IO.File]::Create(%s)
(New-Object IO.Compression.GZipStream($in,[IO.Compression.CompressionMode]::Decompress)).CopyTo($out);$out.Close();$in.Close()
if((Hash %[2]s) -ne '%[3]s'){throw 'the guest program was damaged on its way to the guest; run the build again'}
`, quote.PowerShell(g.path("kubeletsvc.gz")), quote.PowerShell(g.program), program.SHA256())
	}
	files = append(files, file{"options.json", options})
	if g.config.stream != nil && g.data["ConnType"] == "winrm" {
		err := g.stream(ctx, files)
		if err == nil || ctx.Err() != nil {
			return err
		}
		g.ui.Sayf("The fast upload failed, so Packer's own is used instead: %v", err)
	}
	if err := g.must(ctx, "making "+g.dir, powerShell(g.makeDir())); err != nil {
		return err
	}
	for _, f := range files {
		// Both communicators take forward slashes, and SCP takes nothing else.
		if err := g.upload(ctx, strings.ReplaceAll(g.path(f.name), `\`, "/"), f.content); err != nil {
			return err
		}
	}
	return nil
}

type file struct {
	name    string
	content []byte
}

// makeDir admits only SYSTEM, administrators and the owner, since the options may hold secrets.
func (g *windowsGuest) makeDir() string {
	return "$d=" + quote.PowerShell(g.dir) + `;$null=[IO.Directory]::CreateDirectory($d)
$null=icacls.exe $d /inheritance:r /grant '*S-1-5-18:(OI)(CI)F' '*S-1-5-32-544:(OI)(CI)F' '*S-1-3-4:(OI)(CI)F'
`
}

// execute leaves the program's output alone: PowerShell 5.1 would turn its
// standard error into errors of its own. The guest tidies up too, because Packer
// may drop the connection as soon as a build is cancelled.
func (g *windowsGuest) execute(ctx context.Context, operation spec.Operation) (output, error) {
	args := quote.WindowsArgs(string(operation), "--format=json", "--options="+g.path("options.json"))
	return g.run(ctx, powerShell(g.unpack+fmt.Sprintf(`$i=New-Object Diagnostics.ProcessStartInfo(%s,%s)
$i.UseShellExecute=$false;$i.RedirectStandardOutput=$true;$p=[Diagnostics.Process]::Start($i)
$o=$p.StandardOutput.ReadToEnd();$p.WaitForExit();try{[IO.Directory]::Delete(%s,$true)}catch{}
[Console]::Out.Write($o);exit $p.ExitCode`, quote.PowerShell(g.program), quote.PowerShell(args), quote.PowerShell(g.dir))), "")
}

// cleanUp retries, because a virus scanner may still hold the program.
func (g *windowsGuest) cleanUp(ctx context.Context) error {
	return g.must(ctx, "removing "+g.dir, powerShell(`$d=`+quote.PowerShell(g.dir)+`
foreach($n in 1..40){if(![IO.Directory]::Exists($d)){exit 0};try{[IO.Directory]::Delete($d,$true)}catch{if($n -eq 40){throw};Start-Sleep -m 250}}`))
}
