package agent

import (
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/kubeletsvc/packer-plugin-kubelet/internal/base/lazy"
)

// This package imports all that the agent has, so every pattern is declared here.
func TestEveryLazyPatternCompiles(t *testing.T) {
	require.NotEmpty(t, lazy.Declared)
	for _, pattern := range lazy.Declared {
		require.NotPanics(t, func() { pattern() })
	}
}
