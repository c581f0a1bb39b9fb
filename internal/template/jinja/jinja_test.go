package jinja

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestTagsAreFoundWithTheirDepth(t *testing.T) {
	tags, refusal := Parse("a{% if b %}{{ c | upper }}{% endif %}{# {{ #}")
	require.Nil(t, refusal)
	assert.Equal(t, []Tag{{1, 11, "if", 1}, {11, 26, "", 1}, {26, 37, "endif", 0}, {37, 45, "#", 0}}, tags)
}

func TestAnErrorIsPlacedAtItsTag(t *testing.T) {
	for _, refused := range []string{
		"{#disks[@]}", "{{.State}}", "{% if a %}", "{% endfor %}", "{% raw %}", "{{ a",
		"{{ " + strings.Repeat("(", 1e5) + " }}",
		"{{ a" + strings.Repeat(" is b [c", 1e4) + strings.Repeat("]", 1e4) + " }}",
	} {
		_, refusal := Parse("{{ a }}" + refused)
		require.NotNil(t, refusal, refused)
		assert.Equal(t, len("{{ a }}"), refusal.Offset, refused)
	}
}
