package engine

import (
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/kubeletsvc/packer-plugin-kubelet/internal/base/testkit"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/finding"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/report"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/service/spec"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/target/winsys"
)

const authenticatedUsers = "S-1-5-11"

// azureACL is that of C:\k in https://github.com/Azure/aks-engine/pull/4633, where every user may modify every file.
var azureACL = winsys.ACL{Entries: []winsys.ACE{
	{Flags: winsys.Inherited, Mask: 0x1301bf, SID: authenticatedUsers},
	{Flags: inheritedByAll | winsys.InheritOnly, Mask: 0x1301bf, SID: authenticatedUsers},
	{Flags: inheritedByAll, Mask: 0x1f01ff, SID: "S-1-5-18", Administrator: true},
}}

// azureScopes says, for each path of the image, how far an install must keep others out.
var azureScopes = map[string]winsys.Scope{
	`C:\k`:                                 winsys.Tree,
	`C:\k\kubelet.exe`:                     winsys.Itself,
	`C:\k\nssm.exe`:                        winsys.Itself,
	`C:\etc`:                               winsys.Place,
	`C:\etc\kubernetes`:                    winsys.Tree,
	`C:\etc\kubernetes\manifests`:          winsys.Tree,
	`C:\etc\kubernetes\manifests\pod.yaml`: winsys.Itself,
	`C:\var\lib`:                           winsys.Place,
	`C:\var\lib\kubelet`:                   winsys.Files,
	`C:\var\lib\kubelet\config.yaml`:       winsys.Itself,
	`C:\var\lib\kubelet\pki`:               winsys.Tree,
	`C:\var\log`:                           winsys.Place,
	`C:\var\log\kubelet`:                   winsys.Files,
	`C:\drop-ins`:                          winsys.Tree,
	`C:\drop-ins\a.conf`:                   winsys.Itself,
}

const podsDir = kubeletDir + `\pods`

var withDropIns = options{"service_manager": "nssm", "extra_args": []any{`--config-dir=C:\drop-ins`}}

func azureImage(t *testing.T) image {
	const config = "apiVersion: kubelet.config.k8s.io/v1beta1\nkind: KubeletConfiguration\n"
	return windowsImage(t, testkit.Tree{
		"/c/etc/kubernetes/manifests/pod.yaml": "",
		"/c/var/lib/kubelet/config.yaml":       config,
		"/c/var/lib/kubelet/pki/x":             "",
		"/c/var/lib/kubelet/pods/x":            "",
		"/c/var/log/kubelet/x":                 "",
		"/c/drop-ins/a.conf":                   config,
	})
}

func (i image) openToAllUsers() {
	require.NoError(i.t, i.Windows.SetACL(podsDir, azureACL))
	for path := range azureScopes {
		require.NoError(i.t, i.Windows.SetACL(path, azureACL))
	}
}

// writablePaths maps each path that a result calls writable to its code.
func writablePaths(result report.Result) map[string]finding.Code {
	paths := map[string]finding.Code{}
	for _, found := range result.Findings {
		if found.Code == finding.PathWritable.Code || found.Code == finding.FlagsFileWritable.Code {
			paths[found.File] = found.Code
		}
	}
	return paths
}

func TestOnlyAdministratorsCanSteerKubelet(t *testing.T) {
	i := azureImage(t)
	i.openToAllUsers()
	assert.Empty(t, writablePaths(i.install(withDropIns)))
	for path, scope := range azureScopes {
		assert.Empty(t, must(i.Windows.ACL(path)).Writers(scope), path)
	}
	assert.Equal(t, azureACL, must(i.Windows.ACL(podsDir)), "pod volumes keep what they inherit")
	assert.False(t, i.install(withDropIns).Changed)

	i.succeed(spec.Remove, nil)
	for path := range azureScopes {
		assert.Equal(t, azureACL, must(i.Windows.ACL(path)), path)
	}
}

func TestVerifyNamesEachWritablePath(t *testing.T) {
	i := azureImage(t)
	i.install(withDropIns)
	for path := range azureScopes {
		restricted := must(i.Windows.ACL(path))
		require.NoError(t, i.Windows.SetACL(path, azureACL))
		want := finding.PathWritable.Code
		if path == kubeletDir {
			want = finding.FlagsFileWritable.Code
		}
		assert.Equal(t, map[string]finding.Code{path: want}, writablePaths(i.verify(nil)))
		require.NoError(t, i.Windows.SetACL(path, restricted))
	}
}

func TestVerifyWarnsOfFoldersThatKubeadmHasYetToMake(t *testing.T) {
	i := windowsImage(t, nil)
	require.NoError(t, i.Windows.SetACL(`C:\`, azureACL))
	require.NoError(t, i.Windows.SetACL(`C:\k`, winsys.AdministratorsOnly()))
	direct := &winsys.Service{BinPath: `C:\k\kubelet --windows-service`}
	require.NoError(t, i.Windows.SetService(t.Context(), "kubelet", direct))
	assert.Equal(t, map[string]finding.Code{
		`C:\etc\kubernetes`:      finding.PathWritable.Code,
		`C:\var\lib\kubelet\pki`: finding.PathWritable.Code,
		kubeletDir:               finding.FlagsFileWritable.Code,
	}, writablePaths(i.verify(nil)))
}

func TestAnInstallTightensWhatTheFirstReleaseLeftOpen(t *testing.T) {
	i := azureImage(t)
	i.openToAllUsers()
	i.install(withDropIns)
	for _, folder := range []string{`C:\k`, kubeletDir} {
		require.NoError(t, i.Windows.SetACL(folder, azureACL.Restricted(winsys.Itself)))
	}
	assert.Len(t, writablePaths(i.verify(nil)), 2)
	assert.Empty(t, writablePaths(i.install(withDropIns)))
	i.succeed(spec.Remove, nil)
	assert.Equal(t, azureACL, must(i.Windows.ACL(`C:\k`)))
}

// A folder inherits when it is made, and the later change to its parent does not reach it.
func TestThePodsFolderIsMadeBeforeAnyRightsChange(t *testing.T) {
	changes := windowsImage(t, nil).install(nil).Changes
	made := slices.IndexFunc(changes, func(change report.Change) bool { return change.Name == podsDir })
	require.GreaterOrEqual(t, made, 0)
	restricted := slices.IndexFunc(changes, func(change report.Change) bool { return change.Kind == "rights" })
	assert.Greater(t, restricted, made)
}

func TestASharedLogFolderIsReportedAndNotRestricted(t *testing.T) {
	i := windowsImage(t, testkit.Tree{"/c/logs/other.log": ""})
	require.NoError(t, i.Windows.SetACL(`C:\logs`, azureACL))
	result := i.install(options{"log_directory": `C:\logs`})
	assert.Equal(t, map[string]finding.Code{`C:\logs`: finding.PathWritable.Code}, writablePaths(result))
	assert.Equal(t, azureACL, must(i.Windows.ACL(`C:\logs`)))
}
