package engine

import (
	"os"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/kubeletsvc/packer-plugin-kubelet/internal/base/pos"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/base/testkit"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/finding"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/kubelet/flags"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/report"
)

// These tests need files that are too large for a fixture.

func TestTheKernelLimitsACommand(t *testing.T) {
	const command = "ExecStart=\nExecStart=/usr/bin/kubelet $KUBELET_KUBEADM_ARGS "
	variable := func(length int) string { return "Environment=A=" + strings.Repeat("x", length) + "\n" }
	for reason, c := range map[string]struct {
		lines string
		line  int
	}{
		"the variable A takes 131073 bytes and Linux allows 131072": {variable(131070), 2},
		"an argument takes 131073 bytes and Linux allows 131072":    {command + "--a=" + strings.Repeat("x", 131068), 3},
		"the command with its environment takes 2100221 bytes and Linux allows 2097152": {
			variable(100_000) + command + strings.Repeat("$A ", 20), 4,
		},
	} {
		result := soundImage(t, serviceLines(c.lines)).verify(nil)
		assert.Equal(t, report.NotWired, result.Verdict, reason)
		found := each(t, result, finding.ServiceBroken.Code)
		assert.Contains(t, found.Message, reason)
		assert.Equal(t, pos.Origin{File: dropIn, Line: c.line}, found.Origin())
	}
	assert.Empty(t, soundImage(t, serviceLines(variable(131069))).verify(nil).Findings)
}

func TestTheKernelLimitsAVariableOfOpenRC(t *testing.T) {
	i := linuxImage(t, openRC)
	i.install(nil)
	i.write(confD, "export A="+strings.Repeat("x", 140_000))
	result := i.verify(nil)
	assert.Equal(t, report.NotWired, result.Verdict)
	assert.Equal(t, initScript+":9", each(t, result, finding.ServiceBroken.Code).Origin().String())
}

func TestAFlagsFileOverTheKernelsLimitIsNotWired(t *testing.T) {
	content := flags.Format(strings.Fields(strings.Repeat("--node-labels=key=vvvvvvvvvvvvv ", 4500))...)
	result := soundImage(t, testkit.Tree{flagsFile: string(content)}).verify(nil)
	assert.Equal(t, report.NotWired, result.Verdict)
	assert.Equal(t, flagsFile+":1", each(t, result, finding.ServiceBroken.Code).Origin().String())
}

func TestTheLaunchersCommandLineMustFitTheKernel(t *testing.T) {
	i := linuxImage(t, openRC)
	i.install(nil)
	i.write(flagsFile, string(flags.Format("--v=2")))
	settings, err := i.Files.ReadFile("/etc/kubeletsvc/launcher.json")
	require.NoError(t, err)
	huge := `{"environment": {"A": "` + strings.Repeat("x", 140_000) + `"},`
	i.write("/etc/kubeletsvc/launcher.json", strings.Replace(string(settings), "{", huge, 1))
	result := i.verify(nil)
	assert.Equal(t, report.NotWired, result.Verdict)
	assert.Contains(t, each(t, result, finding.ServiceBroken.Code).Message, "the variable A is over the kernel's limit")
}

func TestASmallKubeletBesideALargeOneIsAWrapper(t *testing.T) {
	i := linuxImage(t, testkit.Tree{unitFile: wiredUnit, "/usr/bin/kubelet.real": testkit.Program})
	assert.Equal(t, report.Wired, i.verify(nil).Verdict)
	require.NoError(t, os.Truncate(i.Root+"/usr/bin/kubelet.real", 50<<20))
	assert.Equal(t, report.Unknown, i.verify(nil).Verdict)
}

func TestASmallUnitCannotExpandWithoutBound(t *testing.T) {
	multiplying := "[Service]\nEnvironment=X=" + strings.Repeat("x", 100_000) +
		"\nExecStart=/usr/bin/kubelet " + strings.Repeat("${X}", 100_000)
	assert.Contains(t, linuxImage(t, testkit.Tree{unitFile: multiplying}).verify(nil).Error, "over the limit")
}
