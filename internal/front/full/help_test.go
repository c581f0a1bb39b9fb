package full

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

func run(args ...string) (stdout, stderr string, status int) {
	var out, errs strings.Builder
	status = Run(args, cli.Streams{Out: &out, Err: &errs})
	return out.String(), errs.String(), status
}

func answer(t *testing.T, args ...string) string {
	t.Helper()
	stdout, stderr, status := run(args...)
	require.Zero(t, status, stderr)
	return stdout
}

func TestHelpHasEveryOption(t *testing.T) {
	assert.Contains(t, answer(t, "--help"), "Examples:")
	for _, operation := range []spec.Operation{spec.Install, spec.Verify, spec.Remove} {
		help := answer(t, string(operation), "-h")
		assert.Equal(t, help, answer(t, "help", string(operation)))
		for _, option := range new(spec.Spec).Options(operation, nil) {
			assert.Contains(t, help, "--"+strings.ReplaceAll(option.Name, "_", "-")+" ")
		}
	}
	assert.NotContains(t, answer(t, "verify", "--help"), "--extra-args")
}

func TestExamplesUseOnlyTheirCommandsOptions(t *testing.T) {
	for _, command := range []string{"install", "verify", "remove", "report"} {
		examples, options, _ := strings.Cut(answer(t, command, "--help"), "\nFlags:")
		used := regexp.MustCompile(` --[a-z-]+`).FindAllString(examples, -1)
		assert.NotEmpty(t, used, command)
		for _, option := range used {
			assert.Contains(t, options, option+" ", command)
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
