package engine

import (
	"errors"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/kubeletsvc/packer-plugin-kubelet/internal/base/testkit"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/finding"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/report"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/service/scm"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/service/spec"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/target/winsys"
)

const (
	kubeletDir = `C:\var\lib\kubelet`
	users      = "S-1-5-32-545"
)

const inheritedByAll = winsys.ObjectInherit | winsys.ContainerInherit | winsys.Inherited

// serverACL is what a folder inherits from C:\ on Windows Server: users may read, and add files and folders.
var serverACL = winsys.ACL{Entries: []winsys.ACE{
	{Flags: inheritedByAll, Mask: 0x1f01ff, SID: "S-1-5-18", Administrator: true},
	{Flags: inheritedByAll, Mask: 0x1200a9, SID: users},
	{Flags: winsys.ContainerInherit | winsys.Inherited, Mask: 0x6, SID: users},
}}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func TestWindowsInstallMakesTheCallsThatWineCannotShow(t *testing.T) {
	i := windowsImage(t, testkit.Tree{"/c/var/lib/kubelet/pods/x": ""})
	require.NoError(t, i.Windows.SetACL(kubeletDir, serverACL))
	original := i.snapshot()

	assert.Empty(t, i.install(nil).Findings)
	assert.Equal(t, &winsys.Service{
		BinPath:      `"C:\k\kubeletsvc.exe" launch C:\k\kubeletsvc.json`,
		DisplayName:  "kubelet",
		Start:        winsys.Automatic,
		Dependencies: []string{"containerd"},
	}, must(i.Windows.Service("kubelet")))
	assert.True(t, must(i.Windows.Recovery("kubelet")).RestartsForever())
	assert.True(t, must(i.Windows.HasFirewallRule("kubelet")))
	assert.Equal(t, "D:P(A;OICI;0x1f01ff;;;S-1-5-18)(A;OICI;0x1200a9;;;"+users+")(A;CIIO;0x6;;;"+users+")"+
		"(A;OICI;0x10000000;;;S-1-5-32-544)", must(i.Windows.ACL(kubeletDir)).SDDL())
	assert.False(t, i.install(nil).Changed)

	i.install(options{"firewall_rule": false, "runtime_service": "none"})
	assert.False(t, must(i.Windows.HasFirewallRule("kubelet")))
	assert.Empty(t, must(i.Windows.Service("kubelet")).Dependencies)

	i.succeed(spec.Remove, nil)
	assert.Nil(t, must(i.Windows.Service("kubelet")))
	assert.Equal(t, serverACL, must(i.Windows.ACL(kubeletDir)))
	assert.Equal(t, original, i.snapshot())
}

func TestOthersNSSMServiceComesBackWhole(t *testing.T) {
	const script = `kubelet.exe "--hostname-override=$(hostname)", "--node-ip=$ip", ` +
		`"--container-runtime-endpoint=npipe:////./pipe/containerd-containerd", ` + "\"--resolv-conf=`\"`\"\"\n"
	i := windowsImage(t, testkit.Tree{"/c/k/startkubelet.ps1": script})
	service := &winsys.Service{
		BinPath: `c:\k\nssm.exe`, DisplayName: "Kubelet", Start: winsys.Manual, Dependencies: []string{"hns"},
	}
	parameters := winsys.Values{
		"Application":         {Type: winsys.ExpandString, Text: "powershell.exe"},
		"AppParameters":       {Type: winsys.ExpandString, Text: `-File c:\k\StartKubelet.ps1`},
		"AppEnvironmentExtra": {Type: winsys.MultiString, List: []string{"P=hunter2", ""}},
	}
	require.NoError(t, i.Windows.SetService(t.Context(), "kubelet", service))
	require.NoError(t, i.Windows.SetValues(scm.ParametersKey, parameters))
	require.NoError(t, i.Windows.SetFirewallRule(t.Context(), "kubelet", 1))

	result := i.install(nil)
	assert.Equal(t, []string{"--node-ip=$ip"}, result.DroppedFlags)
	assert.Contains(t, each(t, result, finding.FlagsDropped.Code).Fix, "a node's own values through kubeadm's")
	assert.Equal(t, "The old service set P, and the new one does not.",
		each(t, result, finding.EnvironmentDropped.Code).Message)
	assert.NotContains(t, string(result.Render("json", false)), "hunter2")
	assert.Equal(t, []string{"hns", "containerd"}, must(i.Windows.Service("kubelet")).Dependencies)
	edited := *must(i.Windows.Service("kubelet"))
	edited.Dependencies = []string{"containerd", "later"}
	require.NoError(t, i.Windows.SetService(t.Context(), "kubelet", &edited))
	i.install(options{"service_manager": "nssm"})
	assert.Contains(t, must(i.Windows.Service("kubelet")).Dependencies, "later")

	i.succeed(spec.Remove, nil)
	assert.Equal(t, service, must(i.Windows.Service("kubelet")))
	assert.Equal(t, parameters, must(i.Windows.Values(scm.ParametersKey)))
	assert.True(t, must(i.Windows.HasFirewallRule("kubelet")), "the rule was not ours")
}

func TestTheCaseOfAPathIsNoChange(t *testing.T) {
	for _, manager := range []string{scm.Direct, scm.UnderNSSM} {
		i := windowsImage(t, nil)
		i.install(options{"service_manager": manager, "install_path": `c:\K`, "log_directory": `c:\VAR\log\kubelet`})
		assert.Empty(t, i.install(options{"service_manager": manager}).Changes, manager)
	}
}

func TestEachWindowsFinding(t *testing.T) {
	i := windowsImage(t, testkit.Tree{
		"/c/k/restartkubelet.ps1": "# New-Service in a comment\nNew-Service -Name kubelet\n",
	})
	i.write("/c/var/lib/kubelet/pods/x", "")
	require.NoError(t, i.Windows.SetACL(kubeletDir, serverACL))
	require.NoError(t, i.Windows.SetService(t.Context(), "kubelet", &winsys.Service{
		BinPath:      `C:\k\kubelet --windows-service --cgroups-per-qos=false --hostname-override=PACKER`,
		Start:        winsys.Manual,
		Dependencies: []string{"docker"},
	}))
	result := i.verify(nil)
	for code, severity := range map[finding.Code]finding.Severity{
		finding.FlagsLost.Code:          finding.Error,
		finding.WindowsFlagMissing.Code: finding.Error,
		finding.BakedHostname.Code:      finding.Warning,
		finding.ServiceDisabled.Code:    finding.Warning,
		finding.RuntimeMissing.Code:     finding.Warning,
		finding.NoRestartPolicy.Code:    finding.Warning,
		finding.FlagsFileWritable.Code:  finding.Warning,
		finding.RestartScript.Code:      finding.Warning,
	} {
		assert.Equal(t, severity, each(t, result, code).Severity, code)
	}
	assert.Equal(t, 2, each(t, result, finding.RestartScript.Code).Line)

	i.install(nil)
	assert.Equal(t, report.NotWired, i.verify(options{"flags_file": `D:\flags.env`}).Verdict)
	i.write("/c/var/lib/kubelet/kubeadm-flags.env", `KUBELET_KUBEADM_ARGS="--v`)
	each(t, i.verify(nil), finding.FlagsFileUnreadable.Code)
	i.write("/c/k/kubeletsvc.exe", testkit.WindowsProgram+"another program")
	assert.Equal(t, report.Unknown, i.verify(nil).Verdict)
}

func TestAnOrdinaryOwnerCountsAsAWriter(t *testing.T) {
	i := windowsImage(t, nil)
	owned := winsys.AdministratorsOnly()
	owned.Owner = "S-1-5-21-1001"
	require.NoError(t, i.Windows.SetACL(`C:\k`, owned))
	i.install(nil)
	assert.Contains(t, must(i.Windows.ACL(`C:\k`)).SDDL(), "O:BA")
}

type withoutFirewall struct{ winsys.System }

func (withoutFirewall) HasFirewallRule(string) (bool, error) { return false, errors.ErrUnsupported }

func TestAnUnsupportedSettingIsAWarningAndNoDrift(t *testing.T) {
	i := windowsImage(t, nil)
	i.Target.Windows = withoutFirewall{i.Windows}
	each(t, i.install(nil), finding.SettingUnsupported.Code)
	assert.False(t, i.install(nil).Changed)
}

// This is format version 1, as released. It must open in every later release.
func TestReleasedWindowsLedgerOpens(t *testing.T) {
	i := windowsImage(t, testkit.Tree{"/c/program files/kubeletsvc/ledger.json": `{
		"version":1,"service_manager":"nssm","entries":[
		{"original":{"kind":"rights","state":{"path":"C:\\k",
			"acl":{"protected":false,"entries":[{"flags":3,"mask":1,"sid":"S-1-1-0"}]}}}},
		{"original":{"kind":"service","state":{"service":"kubelet",
			"config":{"bin_path":"old.exe","display_name":"k","start":3,"dependencies":["hns"]}}}},
		{"original":{"kind":"recovery actions","state":{"service":"kubelet",
			"policy":{"actions":[{"type":1,"delay":1000000000}],"reset_seconds":5}}}},
		{"original":{"kind":"firewall rule","state":{"rule":"kubelet","present":true}}},
		{"original":{"kind":"PATH entry","state":{"dir":"C:\\k","present":false}}},
		{"original":{"kind":"registry key","state":{"path":"K","values":{"V":{"type":7,"list":["a"]}}}}}]}`})
	require.NoError(t, i.Windows.SetACL(`C:\k`, winsys.AdministratorsOnly()))
	i.succeed(spec.Remove, nil)
	assert.Equal(t, "D:(A;OICI;0x1;;;S-1-1-0)", must(i.Windows.ACL(`C:\k`)).SDDL())
	old := &winsys.Service{BinPath: "old.exe", DisplayName: "k", Start: winsys.Manual, Dependencies: []string{"hns"}}
	assert.Equal(t, old, must(i.Windows.Service("kubelet")))
	assert.True(t, must(i.Windows.Recovery("kubelet")).RestartsForever())
	assert.True(t, must(i.Windows.HasFirewallRule("kubelet")))
	assert.Equal(t, []string{"a"}, must(i.Windows.Values("K"))["V"].List)
}

func TestKubeadmNamesTheRuntimeEndpoint(t *testing.T) {
	for _, arg := range windowsImage(t, nil).install(nil).Argv {
		assert.NotContains(t, arg, "container-runtime-endpoint")
	}
}

func TestNSSMStartsKubeletOnTheSystemDrive(t *testing.T) {
	i := windowsImage(t, testkit.Tree{"/d/k/kubelet.exe": testkit.WindowsProgram, "/d/k/nssm.exe": testkit.WindowsProgram})
	onD := options{"service_manager": "nssm", "install_path": `D:\k`}
	assert.Empty(t, i.install(onD).Findings)
	parameters := must(i.Windows.Values(scm.ParametersKey))
	assert.Equal(t, `C:\`, parameters["AppDirectory"].Text)

	// This is what the first release wrote.
	parameters["AppDirectory"] = winsys.Value{Type: winsys.ExpandString, Text: `D:\k`}
	require.NoError(t, i.Windows.SetValues(scm.ParametersKey, parameters))
	assert.Contains(t, each(t, i.verify(nil), finding.RootDriveMoved.Code).Message, "on drive D:")
	assert.Empty(t, i.install(onD).Findings)
}
