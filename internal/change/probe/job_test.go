package probe

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/kubeletsvc/packer-plugin-kubelet/internal/kubelet/canary"
)

func TestAFailureShowsTheLastLineWithoutItsSecrets(t *testing.T) {
	for output, want := range map[string]string{
		"first\nno such file": "no such file",
		"+ LICENCE=hunter2":   "+ LICENCE=(hidden)",
		"https://user:" + strings.Repeat("hunter2", 40) + "@host": "https://user:(hidden)@host",
	} {
		seen := outcome{Start: canary.Start{Failure: "it failed"}, Output: output}
		assert.Equal(t, "it failed: "+want, seen.described().Failure)
	}
}
