package windows

import (
	"bytes"
	"fmt"
	"maps"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/kubeletsvc/packer-plugin-kubelet/internal/base/testkit"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/base/version"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/engine"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/finding"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/front/host"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/launcher"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/launcher/logfile"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/report"
	managers "github.com/kubeletsvc/packer-plugin-kubelet/internal/service/registry"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/service/spec"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/target/tree"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/target/winsys"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/template/manifest"
)

const (
	launcherBinPath = `"%KUBE%\kubeletsvc.exe" launch C:\k\kubeletsvc.json`
	serviceKey      = `ControlSet001\Services\kubelet`
	environmentKey  = `ControlSet001\Control\Session Manager\Environment`
	storedHive      = "/WINDOWS/system32/config/system"
)

func machineKeys(binPath string) keys {
	return keys{
		`Select`:                            {"Default": number(1)},
		environmentKey:                      {"KUBE": text(`%SystemDrive%\k`), "Path": text(`%ProgramFiles%\Tools;`)},
		`ControlSet001\Services\containerd`: {"ImagePath": text(`C:\k\containerd.exe`), "Start": number(2)},
		serviceKey: {
			"ImagePath": text(binPath), "Start": number(2), "DependOnService": list("containerd"),
			"FailureActions": binaryValue(86400, 0, 0, 1, 20, 1, 10000),
		},
	}
}

func launcherSettings(first ...string) string {
	return string(launcher.Settings{
		Kubelet:   `C:\k\kubelet.exe`,
		FlagsFile: `C:\var\lib\kubelet\kubeadm-flags.env`,
		DefaultArgs: append(first, `--config=C:\var\lib\kubelet\config.yaml`,
			"--cgroups-per-qos=false", "--enforce-node-allocatable=", "--resolv-conf="),
		Log: logfile.Log{Path: `C:\var\log\kubelet\kubelet.err.log`, MaxBytes: 1 << 20, MaxFiles: 1},
	}.Encode())
}

// machineFiles are those of a healthy image.
func machineFiles() testkit.Tree {
	return testkit.Tree{
		storedHive:                         string(machineKeys(launcherBinPath).hive()),
		"/K/Kubelet.exe":                   testkit.WindowsProgram + "v1.34.3\x00",
		"/K/kubeletsvc.exe":                testkit.WindowsProgram + version.Signature,
		"/K/kubeletsvc.json":               launcherSettings("--windows-service"),
		"/K/nssm.exe":                      testkit.WindowsProgram,
		"/K/containerd.exe":                testkit.WindowsProgram,
		"/Program Files/tools/kubeadm.exe": testkit.WindowsProgram + "v1.34.3\x00",
	}
}

func folderWith(t *testing.T, files testkit.Tree) tree.Source {
	root := t.TempDir()
	files.Write(t, root)
	return tree.Folder(root)
}

func verify(t *testing.T, source tree.Source, options map[string]any) report.Result {
	t.Helper()
	require.True(t, IsSystemDrive(source))
	w, err := Open(source, "image")
	require.NoError(t, err)
	s, err := spec.Decode(spec.Verify, managers.Names(), options)
	require.NoError(t, err)
	request, err := host.Prepare(engine.Request{Operation: spec.Verify, Spec: s}, manifest.Load)
	require.NoError(t, err)
	return engine.RunOn(t.Context(), w, request)
}

func codesOf(result report.Result) []finding.Code {
	var codes []finding.Code
	for _, each := range result.Findings {
		codes = append(codes, each.Code)
	}
	return codes
}

func TestAHealthyImagePassesEvenWhenStrict(t *testing.T) {
	result := verify(t, folderWith(t, machineFiles()), map[string]any{"strict": true})
	require.Equal(t, report.ExitOK, result.ExitStatus(), result.Text(false))
	assert.Equal(t, "windows", result.OS)
	assert.Equal(t, "v1.34.3", result.KubeletVersion)
	assert.Equal(t, report.NoKnownFault, result.Startup)
	assert.Contains(t, result.Text(false), "Not checked: who can write to kubelet's files")
}

func TestWhatAnImageShows(t *testing.T) {
	const fixed = `C:\k\kubelet.exe --windows-service --cgroups-per-qos=false --enforce-node-allocatable="" ` +
		`--resolv-conf="" --config=C:\var\lib\kubelet\config.yaml`
	nssmKeys := keys{
		serviceKey: {"ImagePath": text(`C:\k\nssm.exe`), "Start": number(2)},
		serviceKey + `\Parameters`: {
			"Application": text(`%KUBE%\kubeletsvc.exe`), "AppParameters": text(`launch C:\k\kubeletsvc.json`),
		},
		serviceKey + `\Parameters\AppExit`: {"": {Type: winsys.String, Text: "Exit"}},
	}
	for _, c := range []struct {
		name      string
		keys      keys
		service   winsys.Values
		header    func(hive []byte)
		files     testkit.Tree
		want      report.Verdict
		wantCodes []finding.Code
		wantText  string
	}{
		{
			name: "a fixed command line", service: winsys.Values{"ImagePath": text(fixed)},
			want: report.NotWired, wantCodes: []finding.Code{finding.FlagsLost.Code},
		},
		{
			name: "no service", keys: keys{serviceKey: nil},
			want: report.NotWired, wantCodes: []finding.Code{finding.ServiceMissing.Code},
		},
		{
			name: "no recovery", service: winsys.Values{"FailureActions": binaryValue(0, 0, 0, 0, 0)},
			want: report.Wired, wantCodes: []finding.Code{finding.NoRestartPolicy.Code}, wantText: "in the booted guest",
		},
		{
			name: "a missing dependency", service: winsys.Values{"DependOnService": list("docker")},
			want: report.Wired, wantCodes: []finding.Code{finding.RuntimeMissing.Code},
		},
		{
			name: "nssm", keys: nssmKeys, files: testkit.Tree{"/K/kubeletsvc.json": launcherSettings()},
			want: report.Wired, wantCodes: []finding.Code{finding.NoRestartPolicy.Code}, wantText: "nssm does not restart",
		},
		{
			name: "kubeadm is not on PATH",
			keys: keys{environmentKey: {"KUBE": text(`C:\k`), "PATH": text(`C:\Windows;D:\bin`)}},
			want: report.Wired, wantCodes: []finding.Code{finding.KubeadmMissing.Code}, wantText: `the programs in D:\bin`,
		},
		{
			name: "unequal sequence numbers", header: func(hive []byte) { hive[4]++; seal(hive) },
			want: report.Unknown, wantCodes: []finding.Code{finding.ImageStale.Code}, wantText: "hive is dirty",
		},
		{
			name: "a bad checksum", header: func(hive []byte) { hive[508]++ },
			want: report.Unknown, wantCodes: []finding.Code{finding.ImageStale.Code}, wantText: "hive is dirty",
		},
		{
			name: "hibernated", files: testkit.Tree{"/hiberfil.sys": "HIBR"},
			want: report.Unknown, wantCodes: []finding.Code{finding.ImageStale.Code}, wantText: "hibernated",
		},
		{name: "resumed", files: testkit.Tree{"/hiberfil.sys": "WAKE"}, want: report.Wired},
		{
			name: "a kubelet that cannot be read", files: testkit.Tree{"/K/Kubelet.exe": testkit.Link(`D:\kubelet.exe`)},
			want: report.Unknown, wantCodes: []finding.Code{finding.ImageUnreadable.Code}, wantText: "not on the system drive",
		},
		{
			name:  "settings that cannot be read",
			files: testkit.Tree{"/K/kubeletsvc.json": testkit.Link("unsupported reparse point")},
			want:  report.Unknown, wantCodes: []finding.Code{finding.ImageUnreadable.Code}, wantText: "compact /u",
		},
	} {
		t.Run(c.name, func(t *testing.T) {
			settings := machineKeys(launcherBinPath)
			maps.Copy(settings, c.keys)
			maps.Copy(settings[serviceKey], c.service)
			content := settings.hive()
			if c.header != nil {
				c.header(content)
			}
			files := machineFiles()
			files[storedHive] = string(content)
			maps.Copy(files, c.files)

			result := verify(t, folderWith(t, files), nil)
			require.Empty(t, result.Error)
			assert.Equal(t, c.want, result.Verdict, result.Text(false))
			assert.Equal(t, c.wantCodes, codesOf(result), result.Text(false))
			assert.Contains(t, strings.Join(strings.Fields(result.Text(false)), " "), c.wantText)
		})
	}
}

func TestATemplateIsAppliedToAnImage(t *testing.T) {
	const template = `apiVersion: bootstrap.cluster.x-k8s.io/v1beta1
kind: KubeadmConfigTemplate
metadata: {name: workers}
spec:
  template:
    spec:
      joinConfiguration:
        nodeRegistration:
          criSocket: npipe:////./pipe/containerd-containerd
          kubeletExtraArgs: {node-labels: pool=windows, %s}
`
	source := folderWith(t, machineFiles())
	for extra, want := range map[string]report.Startup{`v: "2"`: report.NoKnownFault, `no-such: flag`: report.Refused} {
		result := verify(t, source, map[string]any{"kubeadm_config": []any{fmt.Sprintf(template, extra)}})
		require.Len(t, result.Joins, 1, result.Text(false))
		assert.Equal(t, report.Wired, result.Joins[0].Verdict, result.Text(false))
		assert.Equal(t, want, result.Joins[0].Startup, result.Text(false))
		assert.Equal(t, "windows", result.Joins[0].Labels["pool"])
	}
}

func TestDamageThatACheckPassesOverEndsTheRun(t *testing.T) {
	content := machineKeys(launcherBinPath).hive()
	// This spoils the signature of containerd's first value. The check of dependencies ignores errors.
	content[bytes.Index(content, []byte("ImagePath"))-20] = 'x'
	files := machineFiles()
	files[storedHive] = string(content)
	result := verify(t, folderWith(t, files), nil)
	assert.Equal(t, report.ExitCouldNotRun, result.ExitStatus())
	assert.Contains(t, result.Error, "containerd")
	assert.Contains(t, result.Error, "the registry hive is damaged")
}

func TestAHiveThatCannotBeReadIsNamed(t *testing.T) {
	source := folderWith(t, testkit.Tree{storedHive: testkit.Link("system")})
	require.True(t, IsSystemDrive(source))
	_, err := Open(source, "image")
	assert.ErrorContains(t, err, `config\SYSTEM: cannot read a file whose links form a loop`)
}

func TestWhatIsNoSystemDrive(t *testing.T) {
	assert.False(t, IsSystemDrive(folderWith(t, testkit.Tree{"/etc/os-release": "", "/Windows/notes.txt": ""})))
	_, err := Open(folderWith(t, testkit.Tree{storedHive: "text"}), "image")
	assert.ErrorContains(t, err, `C:\Windows\System32\config\SYSTEM: the registry hive is damaged`)
}
