package trace

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/kubeletsvc/packer-plugin-kubelet/internal/kubelet/flags"
)

func TestFlagsKeepAValueThatFollowsASpace(t *testing.T) {
	for name, c := range map[string]struct{ script, want string }{
		"a space":          {`kubelet --config-dir "/a" --v=2 x`, "--config-dir=/a --v=2"},
		"a continued line": {"kubelet --config-dir \\\n /a", "--config-dir=/a"},
		"a list":           {`@("--config-dir", "C:\a")`, `--config-dir=C:\a`},
		"a switch":         {"kubelet --fail-swap-on /a", "--fail-swap-on"},
		"another flag":     {"kubelet --config-dir --v 2", "--config-dir --v=2"},
		"the next command": {"kubelet --config-dir; ls\nkubelet --config\nls", "--config-dir --config"},
	} {
		t.Run(name, func(t *testing.T) {
			assert.Equal(t, c.want, strings.Join(flags.Texts(Scripts{{Text: c.script}}.Flags()), " "))
		})
	}
}
