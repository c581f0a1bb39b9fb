package scm

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/kubeletsvc/packer-plugin-kubelet/internal/base/testkit"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/finding"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/kubelet/flags"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/service/spec"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/service/trace"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/target"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/target/tree"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/target/winsys"
)

var options = spec.Spec{InstallPath: `C:\k`, FlagsFile: `C:\flags.env`}

func settingsOf(t *target.Target) winsys.Writer { return t.Windows.(winsys.Writer) }

// machine keeps drive C: in a scratch folder, and the rest of Windows in memory.
func machine(t testing.TB) *target.Target {
	root := t.TempDir()
	testkit.Tree{
		"/c/k/kubelet.exe": testkit.WindowsProgram, "/c/k/nssm.exe": testkit.WindowsProgram,
		"/c/k/kube-log-runner.exe": testkit.WindowsProgram, "/d/k/x": "",
	}.Write(t, root)
	return &target.Target{Files: tree.New(tree.Style{Drive: "C:"}, root), Windows: winsys.NewMemory(nil)}
}

func expandable(texts map[string]string) winsys.Values {
	values := winsys.Values{}
	for name, text := range texts {
		values[name] = winsys.Value{Type: winsys.ExpandString, Text: text}
	}
	return values
}

func TestWhatKeepsAServiceFromStarting(t *testing.T) {
	const direct, nssm = `C:\k\kubelet.exe --windows-service`, `C:\k\nssm.exe`
	type texts = map[string]string
	for _, c := range []struct {
		name, binPath, account, dependency string
		nssm                               texts
		want                               trace.Reach
		wantCode                           finding.Code
		wantWhy                            string
	}{
		{name: "nothing", binPath: direct, account: "LocalSystem", want: trace.Kubelet},
		{name: "a line at the limit", binPath: direct + " --v=" + strings.Repeat("1", 32727), want: trace.Kubelet},
		{
			name: "a line over the limit", binPath: direct + " --v=" + strings.Repeat("1", 32728),
			want: trace.Nothing, wantCode: finding.ServiceBroken.Code,
		},
		{
			name: "another account", binPath: direct, account: `.\kube`,
			want: trace.Wrapper, wantWhy: `whether the account .\kube can start the service`,
		},
		{
			name: "a disabled dependency", binPath: direct, dependency: "off",
			want: trace.Wrapper, wantWhy: "whether the disabled service off is enabled before the start",
		},
		{
			name: "nssm's folders exist", binPath: nssm, nssm: texts{"AppDirectory": `C:\k`, "AppStderr": `C:\k\log`},
			want: trace.Kubelet,
		},
		{
			name: "no working folder", binPath: nssm, nssm: texts{"AppDirectory": `C:\gone`},
			want: trace.Nothing, wantCode: finding.ServiceBroken.Code,
		},
		{
			name: "a working folder that we cannot place", binPath: nssm, nssm: texts{"AppDirectory": `%HOME%`},
			want: trace.Wrapper, wantWhy: "whether nssm finds its working folder %HOME%",
		},
		{
			name: "no log folder", binPath: nssm, nssm: texts{"AppStderr": `C:\gone\log`},
			want: trace.Wrapper, wantWhy: `what nssm does without its log folder C:\gone`,
		},
		{
			name: "no input", binPath: nssm, nssm: texts{"AppStdin": `C:\gone`},
			want: trace.Wrapper, wantWhy: `what nssm does without its input C:\gone`,
		},
		{
			name: "too much for nssm", binPath: nssm, nssm: texts{"AppParameters": strings.Repeat("x", 16383)},
			want: trace.Nothing, wantCode: finding.ServiceBroken.Code,
		},
		{
			name: "another drive", binPath: nssm, nssm: texts{"AppDirectory": `D:\k`},
			want: trace.Kubelet, wantCode: finding.RootDriveMoved.Code,
		},
		{
			name: "another drive and a root with its own", binPath: nssm,
			nssm: texts{"AppDirectory": `D:\k`, "AppParameters": `--root-dir=C:\root`}, want: trace.Kubelet,
		},
	} {
		t.Run(c.name, func(t *testing.T) {
			g := machine(t)
			parameters := expandable(c.nssm)
			parameters["Application"] = winsys.Value{Type: winsys.String, Text: `C:\k\kubelet.exe`}
			service := &winsys.Service{BinPath: c.binPath, Dependencies: strings.Fields(c.dependency)}
			require.NoError(t, settingsOf(g).SetService(t.Context(), target.Service, service))
			require.NoError(t, settingsOf(g).SetService(t.Context(), "off", &winsys.Service{Start: winsys.Disabled}))
			require.NoError(t, settingsOf(g).SetRecovery(target.Service, restartForever.Policy))
			require.NoError(t, settingsOf(g).SetValues(ServiceKey, expandable(texts{"ObjectName": c.account})))
			require.NoError(t, settingsOf(g).SetValues(ParametersKey, parameters))

			d, err := Base{}.Resolve(g, options)
			require.NoError(t, err)
			assert.Equal(t, c.want, d.Reach)
			assert.Equal(t, c.wantWhy, d.WhyUnknown)
			var codes finding.Code
			for _, each := range d.Findings {
				codes += each.Rule.Code
			}
			assert.Equal(t, c.wantCode, codes)
		})
	}
}

func TestALineBreakInABinPathStaysInItsArgument(t *testing.T) {
	g := machine(t)
	binPath := "C:\\k\\kubelet.exe\t--windows-service --v=2\n--max-pods=3 --resolv-conf=\r\n"
	require.NoError(t, settingsOf(g).SetService(t.Context(), target.Service, &winsys.Service{BinPath: binPath}))
	d, err := Base{}.Resolve(g, options)
	require.NoError(t, err)
	assert.Equal(t, []string{"--windows-service", "--v=2\n--max-pods=3", "--resolv-conf=\r\n"}, flags.Texts(d.Args))
}

func TestVariablesComeFromTheMachine(t *testing.T) {
	t.Setenv("KUBE", `X:\ours`)
	t.Setenv("ONLY_OURS", "x")
	g := machine(t)
	variables := expandable(map[string]string{"Kube": `%SystemDrive%\k`, "LOOP": "%LOOP%"})
	variables["PLAIN"] = winsys.Value{Type: winsys.String, Text: "%Kube%"}
	require.NoError(t, settingsOf(g).SetValues(target.EnvironmentKey, variables))
	const windowsNTKey = `SOFTWARE\Microsoft\Windows NT\CurrentVersion`
	require.NoError(t, settingsOf(g).SetValues(windowsNTKey, expandable(map[string]string{"SystemRoot": `C:\WINNT`})))
	for text, want := range map[string]string{
		`%KUBE%\kubelet`:    `C:\k\kubelet`,
		`%ONLY_OURS%`:       `%ONLY_OURS%`,
		`%SystemRoot%`:      `C:\WINNT`,
		`%ProgramData%`:     `C:\ProgramData`,
		`%PLAIN%`:           `%Kube%`,
		`%LOOP%`:            `%LOOP%`,
		`a<5%,b<10% %KUBE%`: `a<5%,b<10% C:\k`,
	} {
		assert.Equal(t, want, g.ExpandVariables(text, nil), text)
	}
}

func FuzzBinPathAndScript(f *testing.F) {
	f.Add(`"c:\k\kube-log-runner.exe" --log-file %TEMP%\l c:\k\kubelet --windows-service --resolv-conf=""`, "")
	f.Add(`powershell -File C:\k\start.ps1`, "# note\n& C:\\k\\kubelet.exe \"--hostname-override=$(hostname)\",")
	base := machine(f)
	f.Fuzz(func(t *testing.T, binPath, script string) {
		g, err := base.Supposing(`C:\k\start.ps1`, []byte(script))
		require.NoError(t, err)
		require.NoError(t, settingsOf(g).SetService(t.Context(), target.Service, &winsys.Service{BinPath: binPath}))
		d, err := Base{}.Resolve(g, options)
		require.NoError(t, err)
		require.False(t, d.Launcher, "there is no launcher here")
		require.True(t, d.Reach != trace.Kubelet || g.Files.Same(d.Program, `C:\k\kubelet.exe`))
		require.True(t, d.Reach != trace.Nothing || len(d.Findings) > 0)
	})
}
