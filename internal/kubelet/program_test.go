package kubelet

import (
	"os"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/kubeletsvc/packer-plugin-kubelet/internal/base/testkit"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/target"
)

func TestWhyIncomplete(t *testing.T) {
	for _, program := range []string{"kubeletsvc-agent", "kubeletsvc-agent.exe"} {
		whole, err := os.ReadFile("../../bin/" + program)
		require.NoError(t, err, "run make build")
		root := t.TempDir()
		testkit.Tree{
			"/whole": string(whole), "/cut": string(whole[:len(whole)*9/10]),
			"/head": string(whole[:1000]),
		}.Write(t, root)
		image := target.Folder(target.Linux, root).Target
		assert.Empty(t, WhyIncomplete(image, "/whole"), program)
		assert.Equal(t, "the file is cut short", WhyIncomplete(image, "/cut"), program)
		assert.Equal(t, "the file is cut short", WhyIncomplete(image, "/head"), program)
	}
}
