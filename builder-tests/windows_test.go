package buildertests

import (
	"encoding/json"
	"fmt"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/kubeletsvc/packer-plugin-kubelet/builder-tests/lab"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/finding"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/kubelet/flags"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/report"
)

const kubeletLog = "/var/log/kubelet/kubelet.err.log"

// start is one start of the stand-in kubelet.
type start struct {
	Args   []string
	Others int
	At     time.Time
	Proxy  string
}

func starts(t *testing.T, g *lab.Windows) []start {
	content, _ := os.ReadFile(g.Path("/lab/starts.log"))
	var all []start
	for line := range strings.Lines(string(content)) {
		var s start
		if json.Unmarshal([]byte(line), &s) == nil {
			all = append(all, s)
		}
	}
	return all
}

func awaitStart(t *testing.T, g *lab.Windows, number int) start {
	t.Helper()
	lab.Await(t, 40*time.Second, fmt.Sprint("start number ", number), func() bool {
		return len(starts(t, g)) >= number
	})
	return starts(t, g)[number-1]
}

// kubeadm does what kubeadm join does to the service. orders go to the stand-in.
func kubeadm(t *testing.T, g *lab.Windows, orders string, args ...string) {
	t.Helper()
	g.Service(t, "stop")
	write(t, g, configFile, "# "+orders+"\napiVersion: kubelet.config.k8s.io/v1beta1\nkind: KubeletConfiguration\n")
	write(t, g, flagsFile, string(flags.Format(args...)))
	g.Service(t, "start")
}

func awaitNoProcess(t *testing.T, g *lab.Windows) {
	t.Helper()
	lab.Await(t, 15*time.Second, "every process to end", func() bool { return g.Ctl(t, "processes").OK(t) == "" })
}

func awaitLog(t *testing.T, g lab.Guest, text string) {
	t.Helper()
	lab.Await(t, 45*time.Second, "the log to say: "+text, func() bool {
		content, _ := os.ReadFile(g.Path(kubeletLog))
		return strings.Contains(string(content), text)
	})
}

func TestWindowsNodeLifecycle(t *testing.T) {
	forEach(t, managers[2:], func(t *testing.T, manager string) {
		g := lab.NewWindows(t)
		install(t, g, "--service-manager", manager, "--environment=HTTPS_PROXY=http://proxy")
		assert.Contains(t, g.Ctl(t, "describe").OK(t), "Start:Automatic Dependencies:[containerd]")
		assert.Contains(t, g.Ctl(t, "describe").OK(t), `;C:\k`)
		assert.DirExists(t, g.Path("/etc/kubernetes/manifests"))

		g.Reboot(t)
		lab.Await(t, 10*time.Second, "Running", func() bool { return g.Ctl(t, "state").OK(t) == "Running" })
		awaitLog(t, g, "waiting for kubeadm")
		g.Run(t, nil, "cmd", "/c", `del /q C:\var\log\kubelet\*`).OK(t)
		assert.NoFileExists(t, g.Path(kubeletLog))

		joining := []string{
			"--cloud-provider=external", "--register-with-taints=" + uninitialized + "=true:NoSchedule", "--v=2",
			"--windows-priorityclass=ABOVE_NORMAL_PRIORITY_CLASS", `--root-dir=C:\var\lib\kubelet`,
		}
		kubeadm(t, g, "spawn", joining...)
		first := awaitStart(t, g, 1)
		assert.Subset(t, first.Args, joining)
		assert.Equal(t, manager == "windows_service", first.Args[0] == "--windows-service")
		assert.NotContains(t, first.Args, "manual-started")
		assert.Equal(t, "http://proxy", first.Proxy)
		awaitLog(t, g, "the stand-in is up")
		lab.Await(t, 5*time.Second, "the log under the name that node log query reads", func() bool {
			content, _ := os.ReadFile(g.Path("/var/log/kubelet/kubelet.log"))
			return strings.Contains(string(content), "the stand-in is up")
		})
		assert.Equal(t, first.Args, requireWired(t, lab.Result(t, g, "verify"), report.Running).Argv)

		kubeadm(t, g, "linger", "--v=5")
		assert.Contains(t, awaitStart(t, g, 2).Args, "--v=5")
		g.Service(t, "stop,start")
		assert.Zero(t, awaitStart(t, g, 3).Others, "a start never overlaps the kubelet before")

		g.Service(t, "stop")
		awaitNoProcess(t, g)
		g.Run(t, nil, "cmd", "/c", `copy /y C:\lab\winctl.exe C:\k\kubelet.exe`).OK(t)
		assert.Equal(t, len(lab.Get(t, g.Path("/lab/winctl.exe"))), len(lab.Get(t, g.Path("/k/kubelet.exe"))))
	})
}

const fixedBinPath = `"c:\k\kube-log-runner.exe" --log-file=/var/log/kubelet/kubelet.log ` +
	`c:\k\kubelet.exe --windows-service ` +
	`--cert-dir=C:/var/lib/kubelet/pki --config=C:/var/lib/kubelet/config.yaml --cgroups-per-qos=false ` +
	`--enforce-node-allocatable="" --resolv-conf="" --max-pods=30`

func TestFixedBinPathIsCaughtRepairedSwitchedAndRestored(t *testing.T) {
	t.Parallel()
	g := lab.NewWindows(t).Serve(t)
	write(t, g, "/k/kube-log-runner.exe", lab.Get(t, g.Path("/lab/winctl.exe")))
	write(t, g, "/k/RestartKubelet.ps1",
		"Stop-Service kubelet\nsc.exe delete kubelet\nNew-Service -Name kubelet -BinaryPathName $line\n")
	g.Ctl(t, "create", "kubelet", fixedBinPath).OK(t)
	original := g.Listing(t)
	fast := lab.Options{"winrm_use_ssl": false, "winrm_use_ntlm": false}

	caught, out := lab.Packer(t, g, false, fast)
	require.Equal(t, report.NotWired, caught.Verdict, caught.Text(false))
	assert.Equal(t, report.Live, caught.Method)
	assert.Contains(t, out.Stdout, "binPath is a fixed command line that never reads")
	assert.Contains(t, requireFinding(t, caught, finding.FlagsLost.Code).Fix, "repair it in place")
	requireFinding(t, caught, finding.RestartScript.Code)
	assert.Equal(t, original, g.Listing(t))

	repaired, _ := lab.Packer(t, g, true, fast)
	assert.Equal(t, []string{"--max-pods=30"}, requireWired(t, repaired, report.Live).DroppedFlags)
	// Packer installed the agent as the launcher, and the command line installs the full program.
	install(t, g)
	direct := g.Listing(t)
	assert.Equal(t, "nssm", install(t, g, "--service-manager=nssm").ServiceManager)
	assert.Equal(t, "windows_service", install(t, g).ServiceManager)
	assert.Equal(t, direct, g.Listing(t))

	lab.Result(t, g, "remove")
	assert.Equal(t, original, g.Listing(t))
}

const splittingScript = `$line = (Get-Content C:\var\lib\kubelet\kubeadm-flags.env)
$line = $line -replace '^KUBELET_KUBEADM_ARGS="(.*)"$', '$1'
$fixed = "--config=$env:SYSTEMDRIVE/var/lib/kubelet/config.yaml", "--cgroups-per-qos=false",
    "--enforce-node-allocatable=", "--max-pods=30"
& C:\k\kubelet.exe @fixed @($line -split ' ')
`

func TestPowerShellScriptUnderNSSM(t *testing.T) {
	t.Parallel()
	g := lab.NewWindows(t)
	write(t, g, "/k/StartKubelet.ps1", splittingScript)
	g.Run(t, nil, `C:\k\nssm.exe`, "install", "kubelet", lab.PowerShell(),
		"-NoProfile", `C:\k\StartKubelet.ps1`).OK(t)
	for _, method := range []report.Method{report.Static, report.Live} {
		result := requireWired(t, lab.Result(t, g, "verify", "--verify-method="+string(method)), method)
		mangled := requireFinding(t, result, finding.ValuesMangled.Code)
		assert.Equal(t, "The service delivers simple flags, but mangles values with: a quoted space, a backslash path.",
			mangled.Message)
		assert.Equal(t, `C:\k\StartKubelet.ps1:5`, mangled.Origin().String())
	}

	assert.Equal(t, []string{"--max-pods=30"}, install(t, g, "--service-manager=nssm").DroppedFlags)
}

func TestWindowsServicesThatCannotWork(t *testing.T) {
	t.Parallel()
	g := lab.NewWindows(t)
	write(t, g, "/k/start.cmd", "C:\\k\\kubelet.exe --v=2\r\n")
	for _, binPath := range []string{`C:\k\kubelet.exe --v=2`, `C:\windows\system32\cmd.exe /c C:\k\start.cmd`} {
		g.Ctl(t, "create", "kubelet", binPath).OK(t)
		for _, method := range []string{"static", "live"} {
			result := lab.Result(t, g, "verify", "--verify-method", method)
			assert.Equal(t, report.NotWired, result.Verdict, "%s, %s", binPath, method)
			requireFinding(t, result, finding.SCMUnanswered.Code)
		}
	}
	before := g.Listing(t)
	assert.Contains(t, lab.Result(t, g, "install", "--service-manager=systemd").Error, "does not have systemd")
	withoutNSSM := lab.Result(t, g, "install", "--service-manager=nssm", `--nssm-path=C:\none.exe`)
	assert.Contains(t, withoutNSSM.Error, "nssm is not at")
	assert.Contains(t, lab.Result(t, g, "install", `--kubelet-path=C:\none.exe`).Error, "no kubelet program")
	assert.Equal(t, before, g.Listing(t))
}
