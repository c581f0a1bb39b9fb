package engine

import (
	"encoding/json"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/kubeletsvc/packer-plugin-kubelet/internal/base/testkit"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/finding"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/report"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/service/spec"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/target"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/target/winsys"
)

func TestTheResultSaysWhatWasLookedAt(t *testing.T) {
	for _, c := range []struct {
		name            string
		image           image
		system, kubelet string
	}{
		{"Linux", linuxImage(t, testkit.Tree{unitFile: wiredUnit}), "linux", "v1.34.3"},
		{"Windows", windowsImage(t, testkit.Tree{"/c/k/kubelet.exe": testkit.WindowsProgram + "v1.33.1\x00"}),
			"windows", "v1.33.1"},
		{"a kubelet that shows no version", linuxImage(t, testkit.Tree{"/usr/bin/kubelet": testkit.Program}), "linux", ""},
		{"a run that fails", linuxImage(t, testkit.Tree{ledgerFile: "{"}), "linux", ""},
	} {
		t.Run(c.name, func(t *testing.T) {
			var fields map[string]any
			require.NoError(t, json.Unmarshal(c.image.run(spec.Install, nil, false).Render("json", false), &fields))
			assert.Subset(t, fields, map[string]any{
				"schema_version":  1.0,
				"host":            c.image.Root,
				"os":              c.system,
				"kubelet_version": c.kubelet,
			})
		})
	}
}

func TestTheTextCallsALinkALink(t *testing.T) {
	const link = "/etc/systemd/system/multi-user.target.wants/kubelet.service"
	i := linuxImage(t)
	installed := i.install(nil).Text(false)
	assert.Contains(t, installed, "  create link "+link+"\n")
	assert.Contains(t, installed, "  create file "+unitFile+"\n")
	assert.Contains(t, i.succeed(spec.Remove, nil).Text(false), "  remove link "+link+"\n")
}

func TestTheTextAlignsOriginsWhateverTheLengthOfAFlag(t *testing.T) {
	long := "--root-dir=/" + strings.Repeat("x", 70)
	i := linuxImage(t, testkit.Tree{
		unitFile:  strings.Replace(wiredUnit, "--config="+target.ConfigFile, "--v=2", 1),
		extraFile: "KUBELET_EXTRA_ARGS=" + long + " --cert-dir=/é",
	})
	assert.Contains(t, string(i.verify(nil).Render(report.VerboseText, false)), "Command line: /usr/bin/kubelet\n"+
		"  --v=2          "+unitFile+":5\n"+
		"  "+long+"\n"+
		"                 "+extraFile+":1\n"+
		"  --cert-dir=/é  "+extraFile+":1\n")
}

func TestAnInstallWhoseExtraArgsAreLostIsUndone(t *testing.T) {
	i := linuxImage(t, testkit.Tree{
		"/bin/sh":          testkit.Program,
		"/opt/kubelet":     kubeletOf("v1.34.3"),
		"/usr/bin/kubelet": "#!/bin/sh\nexec /opt/kubelet --config=" + target.ConfigFile + " $KUBELET_KUBEADM_ARGS\n",
	})
	before := i.snapshot()
	result := i.run(spec.Install, options{"extra_args": "--max-pods=5"}, false)
	assert.Contains(t, each(t, result, finding.ExtraArgsLost.Code).Message, "extra_args: --max-pods=5.")
	assert.Equal(t, report.ExitFailed, result.ExitStatus())
	assert.Equal(t, before, i.snapshot())
	assert.Empty(t, i.install(nil).With(finding.Error))
}

func TestVerifyNeverIgnoresKubeletPath(t *testing.T) {
	i := linuxImage(t, testkit.Tree{"/opt/kubelet": kubeletOf("v1.33.1")})
	i.install(nil)
	assert.Empty(t, i.verify(options{"kubelet_path": "/usr/bin/kubelet"}).Findings)

	other := i.verify(options{"kubelet_path": "/opt/kubelet"})
	assert.Equal(t, finding.Warning, each(t, other, finding.KubeletPathUnused.Code).Severity)
	assert.Equal(t, "v1.33.1", other.KubeletVersion)
	assert.Equal(t, "/gone", each(t, i.verify(options{"kubelet_path": "/gone"}), finding.KubeletMissing.Code).File)
}

func TestTheCheckBeforeAnUpgrade(t *testing.T) {
	const buildInformation = "\xe6\xd6\x18\xe6path\tk8s.io/kubernetes/cmd/"
	i := linuxImage(t, testkit.Tree{
		"/opt/new":      testkit.Kubelet("v1.34.9") + buildInformation + "kubelet\n",
		"/opt/kubeadm":  testkit.Kubelet("v1.34.9") + buildInformation + "kubeadm\n",
		"/opt/ls":       testkit.Program,
		"/opt/script":   "#!/bin/sh\n",
		"/opt/download": "not executable",
	})
	i.install(nil)
	clean := i.verify(options{"kubelet_path": "/opt/new", "strict": true})
	assert.Equal(t, report.ExitOK, clean.ExitStatus(), clean.Text(false))
	assert.Contains(t, clean.Text(false), "The service runs /usr/bin/kubelet")

	for name, says := range map[string]string{
		"kubeadm": "cmd/kubeadm", "ls": "another program", "script": "a script", "download": "chmod +x",
	} {
		result := i.verify(options{"kubelet_path": "/opt/" + name})
		assert.Contains(t, each(t, result, finding.KubeletMissing.Code).String(), says)
		assert.Equal(t, report.ExitFailed, result.ExitStatus())
	}
}

func TestALineBreakInABinPathReachesKubelet(t *testing.T) {
	i := windowsImage(t, nil)
	service := &winsys.Service{BinPath: `C:\k\kubelet.exe --windows-service --v=2` + "\r\n--port=1"}
	require.NoError(t, i.Windows.SetService(t.Context(), "kubelet", service))
	result := i.verify(nil)
	assert.Equal(t, []string{"--windows-service", "--v=2\r\n--port=1"}, result.Argv)
	assert.Equal(t, finding.Error, each(t, result, finding.LineBreak.Code).Severity)
	assert.Contains(t, result.Text(false), `  --v=2\r\n--port=1`)
}
