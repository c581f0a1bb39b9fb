package engine

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/kubeletsvc/packer-plugin-kubelet/internal/base/testkit"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/finding"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/service/scm"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/service/spec"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/target/resource"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/target/winsys"
)

const (
	initScript    = "/etc/init.d/kubelet"
	packageScript = "#!/sbin/openrc-run\ncommand=/usr/bin/kubelet\n"
	override      = "/etc/systemd/system/kubelet.service.d/99-kubeletsvc.conf"
)

func TestAnEditedFileOfOursIsSetAside(t *testing.T) {
	for name, i := range map[string]image{
		initScript: linuxImage(t, openRC, testkit.Tree{initScript: packageScript}),
		override:   linuxImage(t, testkit.Tree{unitFile: wiredUnit}),
	} {
		want := i.snapshot()[name]
		i.write(name+resource.EditedSuffix, "from an earlier removal")
		i.install(options{"environment": "A=b"})
		edited := i.snapshot()[name] + "# mine\n"
		i.write(name, edited)

		assert.Contains(t, each(t, i.succeed(spec.Remove, nil), finding.FileKept.Code).Message, name+resource.EditedSuffix)
		assert.Equal(t, want, i.snapshot()[name])
		assert.Subset(t, i.snapshot(), map[string]string{
			name + resource.EditedSuffix:       "from an earlier removal",
			name + resource.EditedSuffix + "2": edited,
		})
	}
}

func TestOthersFileStaysWhateverItNames(t *testing.T) {
	const newer = packageScript + "# after kubeletsvc\nerror_log=/var/log/kubelet\n"
	i := linuxImage(t, openRC, testkit.Tree{initScript: packageScript})
	i.install(nil)
	i.write(initScript, newer)
	each(t, i.succeed(spec.Remove, nil), finding.FileKept.Code)
	assert.Equal(t, newer, i.snapshot()[initScript])
}

func TestRemoveKeepsAnNSSMServiceThatOthersRepointed(t *testing.T) {
	for _, installsAgain := range []bool{false, true} {
		i := windowsImage(t, nil)
		i.install(options{"service_manager": scm.UnderNSSM})
		theirs := winsys.Values{"Application": {Type: winsys.ExpandString, Text: `C:\k\kubelet.exe`}}
		require.NoError(t, i.Windows.SetValues(scm.ParametersKey, theirs))
		if installsAgain {
			i.install(options{"service_manager": scm.UnderNSSM})
		}
		i.succeed(spec.Remove, nil)
		assert.NotNil(t, must(i.Windows.Service("kubelet")))
		assert.Equal(t, theirs, must(i.Windows.Values(scm.ParametersKey)))
	}
}

func TestRemoveRestoresTheLatestOfOthersFiles(t *testing.T) {
	i := linuxImage(t, openRC, testkit.Tree{initScript: packageScript})
	i.install(nil)
	i.write(initScript, i.snapshot()[initScript]+"# an edit of ours is not theirs\n")
	i.install(nil)
	i.write(initScript, packageScript+"# upgraded\n")
	i.install(nil)
	i.write(initScript, i.snapshot()[initScript]+"# nor is this\n")
	i.install(nil)
	i.succeed(spec.Remove, nil)
	assert.Equal(t, packageScript+"# upgraded\n", i.snapshot()[initScript])
}

func TestRemoveKeepsAServiceThatOthersPutInPlaceOfOurs(t *testing.T) {
	for _, installsAgain := range []bool{false, true} {
		i := windowsImage(t, nil)
		i.install(nil)
		theirs := &winsys.Service{
			BinPath:     `C:\k\kubelet.exe --windows-service`,
			DisplayName: "kubelet",
			Start:       winsys.Automatic,
		}
		require.NoError(t, i.Windows.SetService(t.Context(), "kubelet", theirs))
		if installsAgain {
			i.install(nil)
		}
		removed := i.succeed(spec.Remove, nil)
		assert.Equal(t, theirs, must(i.Windows.Service("kubelet")))
		assert.Equal(t, installsAgain, len(removed.Findings) == 0, removed.Text(false))
	}
}
