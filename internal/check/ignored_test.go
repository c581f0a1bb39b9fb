package check

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/kubeletsvc/packer-plugin-kubelet/internal/service/spec"
)

func TestUnknownCodes(t *testing.T) {
	options := spec.Spec{IgnoreFindings: []string{"swap-on", "config-drift:maxPods", "swapon", "from-the-future"}}
	findings := UnknownCodes(options)
	require.Len(t, findings, 2)
	assert.Equal(t, CodeUnknown, findings[0].Code)
	assert.False(t, isError(findings[0]) || isError(findings[1]))
	assert.Contains(t, findings[0].Fix, "Write swap-on")
	assert.Contains(t, findings[1].Message, "from-the-future")

	options.Strict = true
	assert.Equal(t, findings[:1], UnknownCodes(options))
}
