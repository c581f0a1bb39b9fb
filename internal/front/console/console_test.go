package console

import (
	"os/exec"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/kubeletsvc/packer-plugin-kubelet/internal/front/cli"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/service/spec"
)

func answer(t *testing.T, args ...string) string {
	t.Helper()
	var stdout, stderr strings.Builder
	require.Zero(t, cli.Extras{Guide: Guide}.Run(args, &stdout, &stderr), stderr.String())
	return stdout.String()
}

func TestHelpHasExamplesAndEveryOption(t *testing.T) {
	assert.Contains(t, answer(t, "--help"), "Examples:")
	assert.Contains(t, answer(t, "report", "--help"), "--report-file")
	for _, operation := range []spec.Operation{spec.Install, spec.Verify, spec.Remove} {
		help := answer(t, string(operation), "-h")
		assert.Equal(t, help, answer(t, "help", string(operation)))
		assert.Contains(t, help, "kubeletsvc "+string(operation)+" --")
		for _, option := range cli.Options(operation) {
			assert.Contains(t, help, "--"+strings.ReplaceAll(option.Name, "_", "-")+" ")
		}
	}
}

func TestExamplesUseOnlyTheirCommandsOptions(t *testing.T) {
	option := regexp.MustCompile(` --([a-z-]+)`)
	for _, command := range describeCommands().Commands() {
		for _, match := range option.FindAllStringSubmatch(command.Example, -1) {
			assert.NotNil(t, command.Flags().Lookup(match[1]), "%s --%s", command.Name(), match[1])
		}
	}
}

func TestCompletion(t *testing.T) {
	for _, c := range []struct{ typed, want string }{
		{"ver", "verify version"},
		{"verify --kubeadm", "--kubeadm-config --kubeadm-config-names"},
		{"verify --extra", ""},
		{"install --extra", "--extra-args"},
		{"verify --service-manager open", "auto systemd openrc windows_service nssm"},
		{"report --format ", "text json junit markdown"},
	} {
		printed := answer(t, append([]string{"__completeNoDesc"}, strings.Split(c.typed, " ")...)...)
		offered, _, _ := strings.Cut(printed, ":")
		assert.ElementsMatch(t, strings.Fields(c.want), strings.Fields(offered), c.typed)
	}
}

func TestBashAcceptsTheCompletionScript(t *testing.T) {
	shell := exec.CommandContext(t.Context(), "bash", "-ec", `source /dev/stdin; complete -p kubeletsvc`)
	shell.Stdin = strings.NewReader(answer(t, "completion", "bash"))
	output, err := shell.CombinedOutput()
	require.NoError(t, err, "%s", output)
	assert.Contains(t, string(output), "__start_kubeletsvc")
}

func TestRealWorkIsLeftAlone(t *testing.T) {
	for _, args := range [][]string{
		{"verify"}, {"install", "--extra-args", "--help"}, {"launch", "--help"}, {"instal", "--help"},
	} {
		_, isAnswered := Guide(args, nil, nil)
		assert.False(t, isAnswered, args)
	}
}
