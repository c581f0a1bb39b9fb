package buildertests

import (
	"os"
	"path/filepath"
	"regexp"
	"strconv"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/kubeletsvc/packer-plugin-kubelet/builder-tests/lab"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/finding"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/report"
)

func TestWindowsStartsOnlyAScriptThatChangesNothing(t *testing.T) {
	t.Parallel()
	g := lab.NewWindows(t)
	g.Run(t, nil, `C:\k\nssm.exe`, "install", "kubelet", lab.PowerShell(), "-NoProfile", `C:\k\StartKubelet.ps1`).OK(t)
	write(t, g, "/k/StartKubelet.ps1", "Set-Content C:\\k\\name.txt $env:COMPUTERNAME\n"+splittingScript)
	before := g.Listing(t)
	result := lab.Result(t, g, "verify")
	assert.Equal(t, report.Static, result.Method)
	assert.Contains(t, requireFinding(t, result, finding.ProbeSkipped.Code).Message, `StartKubelet.ps1:1`)
	assert.Equal(t, before, g.Listing(t))
}

func TestWindowsProbeLeavesOthersWorkAlone(t *testing.T) {
	t.Parallel()
	g := lab.NewWindows(t)
	install(t, g, "--service-manager=nssm")
	write(t, g, "/etc/kubernetes/pki/token", "secret")
	described := g.Ctl(t, "describe").OK(t)

	verified := make(chan lab.Output)
	go func() { verified <- g.Kubeletsvc(t, lab.Program, nil, "verify", "--format=json") }()
	lab.Await(t, time.Minute, "the probe", func() bool {
		_, err := os.Stat(g.Path("/k/.kubelet.exe.kubeletsvc-saved"))
		return err == nil
	})
	const config = "apiVersion: kubelet.config.k8s.io/v1beta1\nkind: KubeletConfiguration\n"
	require.NoError(t, os.WriteFile(g.Path(configFile), []byte(config), 0o644))
	write(t, g, "/etc/kubernetes/manifests/pod.yaml", "theirs")
	require.NoError(t, os.Remove(g.Path("/etc/kubernetes/pki/token")))

	requireWired(t, lab.ParseResult(t, <-verified), report.Live)
	assert.Equal(t, config, lab.Get(t, g.Path(configFile)))
	assert.FileExists(t, g.Path("/etc/kubernetes/manifests/pod.yaml"))
	assert.NoFileExists(t, g.Path("/etc/kubernetes/pki/token"))
	assert.NoFileExists(t, g.Path(flagsFile))
	assert.Equal(t, described, g.Ctl(t, "describe").OK(t))
}

func TestLauncherHonoursThePipeTimeoutAndALogsReader(t *testing.T) {
	t.Parallel()
	g := lab.NewWindows(t)
	install(t, g, "--log-max-size-mb=1", "--log-max-files=100")
	kubeadm(t, g, "chatter")
	awaitLog(t, g, "beat")
	g.Ctl(t, "read", `C:\var\log\kubelet\kubelet.err.log`, "6s").OK(t)
	g.Service(t, "stop")
	awaitNoProcess(t, g)
	logs, err := filepath.Glob(g.Path("/var/log/kubelet/kubelet.err*.log"))
	require.NoError(t, err)
	beats := 0
	for _, log := range logs {
		content := lab.Get(t, log)
		assert.LessOrEqual(t, len(content), 1<<20, log)
		for _, match := range regexp.MustCompile(`beat (\d+) `).FindAllStringSubmatch(content, -1) {
			require.Equal(t, strconv.Itoa(beats), match[1], "no line is lost or out of order")
			beats++
		}
	}
	assert.Greater(t, len(logs), 1)

	g.Run(t, nil, "reg", "add", `HKLM\SYSTEM\CurrentControlSet\Control`,
		"/v", "ServicesPipeTimeout", "/t", "REG_DWORD", "/d", "2400", "/f").OK(t)
	write(t, g, configFile, "stall")
	g.Ctl(t, "kick")
	awaitLog(t, g, "did not connect to the service control manager in 2s")
}
