package engine

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/kubeletsvc/packer-plugin-kubelet/internal/base/testkit"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/report"
)

// linesWith lists the lines that the findings of one code point at.
func linesWith(result report.Result, code report.Code) []int {
	var lines []int
	for _, found := range result.Findings {
		if found.Code == code {
			lines = append(lines, found.Line)
		}
	}
	return lines
}

func TestLinesThatSystemdIgnoresAreReported(t *testing.T) {
	release252 := testkit.Tree{"/usr/lib/systemd/libsystemd-shared-252.so": ""}
	for name, c := range map[string]struct {
		dropIn string
		lines  []int
		says   string
	}{
		"quote across lines":      {"[Service]\nEnvironment=\"A=--a=secret\n--b=secret\"", []int{2, 3}, "never closed"},
		"unquoted space":          {"[Service]\nEnvironment=A=--a=1 --b=secret", []int{2}, "NAME=VALUE"},
		"unknown specifier":       {"[Service]\nEnvironment=A=secret%z", []int{2}, "unknown % specifier"},
		"no equals sign":          {"[Service]\nsecret", []int{2}, "Key=Value"},
		"misspelt key":            {"[Service]\nEnvironmnt=A=secret", []int{2}, "Write Environment="},
		"unknown key":             {"[Service]\nQuarantine=yes", []int{2}, "no setting of that name"},
		"key of a later release":  {"[Service]\nRestartSteps=3", []int{2}, "no setting of that name"},
		"wrong section":           {"[Service]\nAfter=a.service", []int{2}, "not under [Unit]"},
		"no section":              {"Nice=1", []int{1}, "not under [Service]"},
		"misspelt section":        {"[service]\nNice=1", []int{2}, "not under [Service]"},
		"invalid choice":          {"[Service]\nRestart=yes", []int{2}, "no such value"},
		"relative file":           {"[Service]\nEnvironmentFile=kubelet.env", []int{2}, "no plain absolute path"},
		"relative working folder": {"[Service]\nWorkingDirectory=a\nUser=nosuch", []int{2}, "from this line on"},
		"fault ends a drop-in":    {"[Service]\nExecStop=bin/stop\nUser=nosuch", []int{2}, "from this line on"},
	} {
		t.Run(name, func(t *testing.T) {
			result := soundImage(t, release252, testkit.Tree{dropIn: c.dropIn}).verify(nil)
			assert.Equal(t, report.Wired, result.Verdict)
			assert.Equal(t, c.lines, linesWith(result, report.LineIgnored))
			assert.Contains(t, finding(t, result, report.LineIgnored).String(), c.says)
			assert.NotContains(t, result.Text(false), "secret")
		})
	}
}

func TestFlagsInAVariableThatNothingUsesAreReported(t *testing.T) {
	result := soundImage(t, testkit.Tree{extraFile: "\nKUBELET_KUBEADM_EXTRA_ARGS=--max-pods=40 --v=2"}).verify(nil)
	found := finding(t, result, report.VariableUnused)
	assert.Equal(t, report.Warning, found.Severity)
	assert.Equal(t, extraFile+":2", found.Origin().String())
	const message = "Nothing uses KUBELET_KUBEADM_EXTRA_ARGS, so kubelet never gets its --max-pods, --v."
	assert.Equal(t, message, found.Message)
}

func TestEveryWayToStartAtBootCounts(t *testing.T) {
	const upholds = "[Unit]\nUpholds=kubelet.service"
	const watches = "[Path]\nPathExists=" + flagsFile
	for name, c := range map[string]struct {
		files    testkit.Tree
		disabled bool
	}{
		"upheld by a drop-in": {files: testkit.Tree{adminUnits + "multi-user.target.d/node.conf": upholds}},
		"upheld by a link": {
			files: testkit.Tree{adminUnits + "multi-user.target.upholds/kubelet.service": testkit.Link(unitFile)},
		},
		"wanted by an enabled unit":   {files: enabledUnit("node.target", "[Unit]\nWants=a.service kubelet.service")},
		"required by an enabled unit": {files: enabledUnit("node.service", "[Unit]\nRequires=kubelet.service")},
		"path unit of the same name":  {files: enabledUnit("kubelet.path", watches)},
		"path unit that names it":     {files: enabledUnit("node.path", watches+"\nUnit=kubelet.service")},

		"upheld by a disabled unit": {testkit.Tree{adminUnits + "node.target": upholds}, true},
		"upheld until the next boot": {
			testkit.Tree{"/run/systemd/system/multi-user.target.d/n.conf": upholds}, true,
		},
		"disabled path unit":            {testkit.Tree{adminUnits + "kubelet.path": watches}, true},
		"path unit for another service": {enabledUnit("kubelet.path", watches+"\nUnit=other.service"), true},
		"only ordered after":            {enabledUnit("node.service", "[Unit]\nAfter=kubelet.service"), true},
	} {
		t.Run(name, func(t *testing.T) {
			result := linuxImage(t, testkit.Tree{unitFile: wiredUnit}, c.files).verify(nil)
			assert.Equal(t, report.Wired, result.Verdict)
			assert.Equal(t, c.disabled, len(linesWith(result, report.ServiceDisabled)) > 0)
		})
	}
}
