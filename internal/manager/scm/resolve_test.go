package scm

import (
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/kubeletsvc/packer-plugin-kubelet/internal/guest"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/manager"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/spec"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/testkit"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/tree"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/winsys"
)

func FuzzBinPathAndScript(f *testing.F) {
	f.Add(`"c:\k\kube-log-runner.exe" --log-file %TEMP%\l c:\k\kubelet --windows-service --resolv-conf=""`, "")
	f.Add(`powershell -File C:\k\start.ps1`, "# note\n& C:\\k\\kubelet.exe \"--hostname-override=$(hostname)\",")
	root := f.TempDir()
	testkit.Tree{"/c/k/kubelet.exe": "MZ\x00", "/c/k/kube-log-runner.exe": "MZ\x00"}.Write(f, root)
	f.Fuzz(func(t *testing.T, binPath, script string) {
		g, err := (&guest.Guest{Files: tree.New(tree.Style{Drive: "C:"}, root), Windows: winsys.NewMemory(nil)}).Supposing(`C:\k\start.ps1`, []byte(script))
		require.NoError(t, err)
		require.NoError(t, g.Windows.SetService(guest.Service, &winsys.Service{BinPath: binPath}))
		d, err := Base{}.Resolve(g, spec.Spec{InstallPath: `C:\k`, FlagsFile: `C:\flags.env`})
		require.NoError(t, err)
		require.False(t, d.Launcher, "there is no launcher here")
		require.True(t, d.Reach != manager.Kubelet || g.Files.Same(d.Program, `C:\k\kubelet.exe`))
		require.True(t, d.Reach != manager.Nothing || len(d.Findings) > 0)
	})
}
