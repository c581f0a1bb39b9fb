//go:build long

package buildertests

import (
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/kubeletsvc/packer-plugin-kubelet/builder-tests/lab"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/finding"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/report"
)

// checkout returns the folder that a variable names, and skips the test without one.
func checkout(t *testing.T, variable, project string) string {
	folder := os.Getenv(variable)
	if folder == "" {
		t.Skipf("left out: set %s to a checkout of %s", variable, project)
	}
	return folder
}

// requireSameVerdict has nssm run a script, and holds the static method against a live probe.
func requireSameVerdict(t *testing.T, g *lab.Windows, script string, want report.Verdict, code finding.Code) {
	g.AddWindowsPowerShell(t)
	g.Run(t, nil, `C:\k\nssm.exe`, "install", "kubelet", lab.WindowsPowerShell,
		"-ExecutionPolicy", "Bypass", "-NoProfile", script).OK(t)
	for _, method := range []report.Method{report.Static, report.Live} {
		result := lab.Result(t, g, "verify", "--verify-method="+string(method))
		require.Equal(t, want, result.Verdict, result.Text(false))
		assert.Equal(t, method, result.Method)
		t.Log(method, result.Verdict, requireFinding(t, result, code).Message)
	}
}

func TestStartScriptsOfImageBuilder(t *testing.T) {
	t.Parallel()
	folder := checkout(t, "KUBELETSVC_IMAGE_BUILDER", "kubernetes-sigs/image-builder")
	const template = ":images/capi/ansible/windows/roles/kubernetes/templates/StartKubelet.ps1"
	// The older script hands its command line to Invoke-Expression, which expands a $ in a flag's value.
	for revision, want := range map[string]report.Verdict{"956b43f57": report.NotWired, "HEAD": report.Wired} {
		t.Run(revision, func(t *testing.T) {
			shown := lab.Run(t, "git", "-C", folder, "show", revision+template)
			if shown.Status != 0 {
				t.Skip("left out: the checkout lacks this revision")
			}
			g := lab.NewWindows(t)
			write(t, g, "/k/StartKubelet.ps1", strings.ReplaceAll(shown.Stdout, "{{ kubernetes_install_path }}", `c:\k`))
			requireSameVerdict(t, g, `c:\k\StartKubelet.ps1`, want, finding.ValuesMangled.Code)
		})
	}
}

func TestStartScriptOfSigWindowsTools(t *testing.T) {
	t.Parallel()
	folder := checkout(t, "KUBELETSVC_SIG_WINDOWS_TOOLS", "kubernetes-sigs/sig-windows-tools")
	g := lab.NewWindows(t)
	// Only the part of the installer that writes the start script is run.
	writer := regexp.MustCompile(`(?s)\$cmd_commands=.*Set-Content -Path \$global:StartKubeletScript[^\n]*`).
		FindString(lab.Get(t, filepath.Join(folder, "hostprocess/PrepareNode.ps1")))
	write(t, g, "/lab/write.ps1", `$KubernetesVersion = 'v1.34.3'; $HostnameOverride = 'node1'
		$global:StartKubeletScript = 'C:\k\StartKubelet.ps1'`+"\n"+writer)
	g.RunPowerShell(t, 2*time.Minute, `C:\lab\write.ps1`)
	requireSameVerdict(t, g, `C:\k\StartKubelet.ps1`, report.NotWired, finding.ValuesMangled.Code)
}

// calicoIsUp stands in for the cmdlets with which Calico's script waits for its network.
const calicoIsUp = `
function global:Get-CimInstance {
    [pscustomobject]@{ LastBootUpTime = [datetime]0; State = 'Running'; PathName = 'C:\c\containerd.exe' }
}
function global:Get-ItemProperty { @{ LastBootTime = ([datetime]0).ToString('G') } }
function global:Get-NetAdapter { [pscustomobject]@{ Name = 'vEthernet (Ethernet)'; Status = 'Up'; ifAlias = 'a' } }
function global:Get-NetIPAddress { @{ IPAddress = '192.0.2.7' } }
`

func TestStartScriptOfCalico(t *testing.T) {
	t.Parallel()
	folder := checkout(t, "KUBELETSVC_CALICO", "projectcalico/calico that has kubelet-service.ps1")
	g := lab.NewWindows(t)
	lab.Run(t, "cp", "-r", filepath.Join(folder, "node/windows-packaging/CalicoWindows"), g.Path("")).OK(t)
	write(t, g, "/lab/prelude.ps1", calicoIsUp)
	requireSameVerdict(t, g, `C:\CalicoWindows\kubernetes\kubelet-service.ps1`, report.NotWired, finding.FlagsLost.Code)
}
