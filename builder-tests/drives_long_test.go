//go:build long

package buildertests

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/kubeletsvc/packer-plugin-kubelet/builder-tests/lab"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/base/testkit"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/finding"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/kubelet/flags"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/report"
)

func verifyDrive(t *testing.T, root string) report.Result {
	t.Helper()
	return lab.ParseResult(t, lab.Run(t, lab.Repo("bin/kubeletsvc"), "verify", "--format=json", "--root", root))
}

// comparableFindings leaves out the fixes, which say where to run them, and what only one side can show:
// an image has no access rights, and Wine keeps no recovery actions.
func comparableFindings(result report.Result) []string {
	var findings []string
	for _, f := range result.Findings {
		isAboutRights := slices.Contains([]finding.Code{finding.PathWritable.Code, finding.FlagsFileWritable.Code}, f.Code)
		if !isAboutRights && !strings.HasSuffix(f.File, "FailureActions") {
			findings = append(findings, fmt.Sprint(f.Severity, " ", f.Code, " ", f.Origin(), " ", f.Message))
		}
	}
	return findings
}

func TestAHiveGivesWhatWineGives(t *testing.T) {
	t.Parallel()
	g := lab.NewWindows(t)
	// The stand-in prints this version. A real kubelet also holds it in a form that can be read without running it.
	write(t, g, "/k/kubelet.exe", lab.Get(t, g.Path("/k/kubelet.exe"))+testkit.Kubelet("v1.34.3"))
	write(t, g, "/k/kube-log-runner.exe", lab.Get(t, g.Path("/lab/winctl.exe")))
	write(t, g, "/k/start.cmd", "C:\\k\\kubelet.exe --v=2\r\n")
	write(t, g, "/k/StartKubelet.ps1", splittingScript)
	write(t, g, "/k/RestartKubelet.ps1", "New-Service -Name kubelet -BinaryPathName $line\n")

	create := func(binPath string) func(*testing.T) {
		return func(t *testing.T) { g.Ctl(t, "create", "kubelet", binPath).OK(t) }
	}
	installWith := func(manager string) func(*testing.T) {
		return func(t *testing.T) {
			args := []string{"install", "--verify-method=static", "--service-manager", manager, "--environment=A=b"}
			requireWired(t, lab.Result(t, g, args...), report.Static)
		}
	}
	// Each form starts from the one before.
	for _, form := range []struct {
		name  string
		setUp func(t *testing.T)
		want  report.Verdict
	}{
		{"no service", func(*testing.T) {}, report.NotWired},
		{"a script under nssm", func(t *testing.T) {
			g.Run(t, nil, `C:\k\nssm.exe`, "install", "kubelet", lab.WindowsPowerShell, `C:\k\StartKubelet.ps1`).OK(t)
		}, report.Wired},
		{"a fixed command line", create(fixedBinPath), report.NotWired},
		{"no answer to the SCM", create(`C:\k\kubelet.exe --v=2`), report.NotWired},
		{"a batch file", create(`C:\windows\system32\cmd.exe /c C:\k\start.cmd`), report.NotWired},
		{"windows_service", installWith("windows_service"), report.Wired},
		{"nssm", installWith("nssm"), report.Wired},
		{"nssm after a join", func(t *testing.T) {
			write(t, g, configFile, "apiVersion: kubelet.config.k8s.io/v1beta1\nkind: KubeletConfiguration\n")
			write(t, g, flagsFile, string(flags.Format("--cloud-provider=external", `--root-dir=C:\var\lib\kubelet`)))
			write(t, g, "/etc/kubernetes/kubelet.conf", "apiVersion: v1\nkind: Config\n")
		}, report.Wired},
		{"windows_service after a join", installWith("windows_service"), report.Wired},
		{"damaged settings", func(t *testing.T) { write(t, g, "/k/kubeletsvc.json", "{") }, report.NotWired},
	} {
		t.Run(form.name, func(t *testing.T) {
			form.setUp(t)
			booted := lab.Result(t, g, "verify", "--verify-method=static")
			require.Equal(t, form.want, booted.Verdict, booted.Text(false))

			drive := verifyDrive(t, g.Drive(t))
			assert.Equal(t, booted.Verdict, drive.Verdict, drive.Text(false))
			assert.Equal(t, booted.ServiceManager, drive.ServiceManager)
			assert.Equal(t, booted.Kubelet, drive.Kubelet)
			assert.Equal(t, booted.KubeletVersion, drive.KubeletVersion)
			assert.Equal(t, booted.Startup, drive.Startup)
			assert.Equal(t, booted.Arguments, drive.Arguments)
			assert.Equal(t, booted.Argv, drive.Argv)
			assert.Equal(t, comparableFindings(booted), comparableFindings(drive))
		})
	}

	// A workstation may run Windows too.
	fromWindows := lab.Result(t, g, "verify", "--root", `C:\`)
	assert.Equal(t, verifyDrive(t, g.Path("")).Findings, fromWindows.Findings, fromWindows.Text(false))
}

const driveServices = `
[HKEY_LOCAL_MACHINE\System\CurrentControlSet]

[HKEY_LOCAL_MACHINE\System\CurrentControlSet\Services]

[HKEY_LOCAL_MACHINE\System\CurrentControlSet\Services\kubelet]
"ImagePath"=str(2):"C:\\K\\KUBELET.EXE --windows-service --config=C:\\var\\lib\\kubelet\\etc\\kubernetes\\config.yaml"
"Start"=dword:00000002
`

// linkedDrive has kubelet behind a relative link in a large folder, and its configuration behind an absolute one.
func linkedDrive(t *testing.T) string {
	root := t.TempDir()
	files := testkit.Tree{
		"/Windows/System32/config/SYSTEM": lab.SystemHive(t, driveServices),
		"/k/kubelet.exe":                  testkit.Link("../Program Files/Kubernetes/kubelet.exe"),
		"/var/lib/kubelet/etc/kubernetes": testkit.Link(filepath.Join(root, "etc/kubernetes")),

		"/Program Files/Kubernetes/kubelet.exe": testkit.WindowsProgram + strings.Repeat("MZ", 3<<20) + "\x00v1.34.3\x00",
		"/etc/kubernetes/config.yaml": "apiVersion: kubelet.config.k8s.io/v1beta1\nkind: KubeletConfiguration\n" +
			"maxPods: many\n",
	}
	for i := range 3000 {
		files[fmt.Sprintf("/k/%c-%d.txt", 'a'+i%26, i)] = ""
	}
	files.Write(t, root)
	return root
}

func TestAWindowsDriveIsTheSameInEveryForm(t *testing.T) {
	t.Parallel()
	lab.Require(t)
	root := linkedDrive(t)
	want := verifyDrive(t, root)
	require.Equal(t, "v1.34.3", want.KubeletVersion, want.Text(false))
	requireFinding(t, want, finding.FlagsLost.Code)
	require.Contains(t, want.Text(false), "maxPods")

	volume := lab.NTFS(t, root, 64)
	recovery := lab.NTFS(t, t.TempDir(), 8)
	disk := lab.Disk(t, "label: gpt", lab.Partition{Content: recovery}, lab.Partition{Content: volume})
	// An archive knows nothing of the folder in which it was made.
	link := filepath.Join(root, "var/lib/kubelet/etc/kubernetes")
	require.NoError(t, os.Remove(link))
	require.NoError(t, os.Symlink(`C:\etc\kubernetes`, link))
	for name, image := range map[string]string{
		"NTFS":           volume,
		"small clusters": lab.NTFS(t, linkedDrive(t), 64, "--cluster-size=512"),
		"large clusters": lab.NTFS(t, linkedDrive(t), 64, "--cluster-size=65536"),
		"compressed":     lab.NTFS(t, linkedDrive(t), 64, "--enable-compression"),
		"VHD":            lab.Convert(t, disk, "-O", "vpc", "-o", "subformat=fixed,force_size"),
		"qcow2":          lab.Convert(t, disk, "-c", "-O", "qcow2"),
		"OVA":            lab.OVA(t, lab.VMDK(t, disk, "streamOptimized")),
		"raw.gz":         lab.Compressed(t, disk, "gzip", "-1"),
		"tar":            lab.Tar(t, root, "--gzip"),
	} {
		got := verifyDrive(t, image)
		got.Host = want.Host
		assert.Equal(t, want, got, name)
	}

	// ntfsfix marks a volume for chkdsk.
	lab.Run(t, "ntfsfix", volume).OK(t)
	dirty := verifyDrive(t, volume)
	assert.Equal(t, report.ExitUnknown, dirty.ExitStatus())
	assert.Contains(t, requireFinding(t, dirty, finding.ImageStale.Code).Message, "marked dirty")
}

// No tool here writes CompactOS files, so each link is given the tag of one.
func TestACompactOSFileIsUnknownAndNotMissing(t *testing.T) {
	t.Parallel()
	lab.Require(t)
	root := linkedDrive(t)
	require.NoError(t, os.Remove(filepath.Join(root, "var/lib/kubelet/etc/kubernetes")))
	volume := lab.NTFS(t, root, 64)
	linkTag := binary.LittleEndian.AppendUint32(nil, 0xA000000C)
	compactTag := binary.LittleEndian.AppendUint32(nil, 0x80000017)
	lab.Put(t, volume, string(bytes.ReplaceAll([]byte(lab.Get(t, volume)), linkTag, compactTag)))

	result := verifyDrive(t, volume)
	assert.Equal(t, report.ExitUnknown, result.ExitStatus(), result.Text(false))
	require.Len(t, result.Findings, 1, result.Text(false))
	assert.Contains(t, requireFinding(t, result, finding.ImageUnreadable.Code).Message, "CompactOS")
}
