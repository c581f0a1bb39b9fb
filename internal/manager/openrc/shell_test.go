package openrc

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/kubeletsvc/packer-plugin-kubelet/internal/flags"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/quote"
)

func commandOf(source string) ([]string, bool) {
	d := declarations{values: map[string]flags.Word{}, depends: map[string][]flags.Word{}}
	d.read("script", source)
	return d.command()
}

func TestOnlyPlainScriptsAreSeenThrough(t *testing.T) {
	words, ok := commandOf("base=--v=2 # note\ncommand=/bin/kubelet\ncommand_args=\"${base} \\\n --a='x y'\"\ndepend() {\n\tneed net\n}\n")
	assert.True(t, ok)
	assert.Equal(t, []string{"/bin/kubelet", "--v=2", "--a=x y"}, words)

	for _, line := range []string{". /etc/x", "start() {", `command_args="$UNKNOWN"`, "command_args=`x`", `command_args="a<b"`, "a=1; b=2", `command_args="*"`} {
		_, ok := commandOf("command=/bin/kubelet\n" + line + "\n")
		assert.False(t, ok, line)
	}
}

func FuzzScript(f *testing.F) {
	f.Add(fmt.Sprintf(script, "/a", "/b", ""), "/it's a $path")
	f.Fuzz(func(t *testing.T, source, launcher string) {
		require.False(t, onlyAssigns("exit\n"+source, "/flags"))
		if words, ok := commandOf(source); ok {
			require.NotEmpty(t, words)
		}
		words, ok := commandOf(fmt.Sprintf(script, quote.Shell(launcher), "/s", ""))
		require.True(t, ok)
		require.Equal(t, []string{launcher, "launch", "/s"}, words)
	})
}
