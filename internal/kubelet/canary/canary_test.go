package canary

import (
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/kubeletsvc/packer-plugin-kubelet/internal/kubelet/flags"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/target"
)

// faithful starts a service that delivers its flags file unchanged.
func faithful(flagsFile []byte) (Start, error) {
	file, err := flags.ParseFile(flagsFile)
	return Start{Argv: file.Args}, err
}

func argvOf(t *testing.T, flagsFile []byte) []string {
	start, err := faithful(flagsFile)
	require.NoError(t, err)
	return start.Argv
}

func labelsOf(values []Tricky) []string {
	var labels []string
	for _, value := range values {
		labels = append(labels, value.Label)
	}
	return labels
}

func without(argv []string, part string) []string {
	return slices.DeleteFunc(slices.Clone(argv), func(arg string) bool { return strings.Contains(arg, part) })
}

func TestOneCanaryCannotPassForAnother(t *testing.T) {
	baked := New()
	assert.False(t, New().Delivered(argvOf(t, baked.File())))
	assert.Contains(t, string(baked.File()), target.ProbeMark)
}

func TestWhatArrivesIsJudged(t *testing.T) {
	c := New()
	all := argvOf(t, c.File(c.Tricky...))
	for _, test := range []struct {
		name                        string
		argv                        []string
		delivered, whole, swallowed bool
		mangled                     []string
	}{
		{name: "everything", argv: all, delivered: true, whole: true},
		{name: "an ordinary flag is lost", argv: without(all, "--node-labels")},
		{name: "all in one argument", argv: []string{strings.Join(all, " ")}, mangled: labelsOf(c.Tricky)},
		{name: "a plain value is lost", argv: without(all, "<"), delivered: true, mangled: []string{"<"}},
		{
			name: "a value with a space is lost", argv: without(all, " "),
			delivered: true, whole: true, mangled: []string{"a quoted space"},
		},
		{
			name: "after a flag that lacks its value", argv: append([]string{"--node-ip"}, all...),
			delivered: true, whole: true, swallowed: true,
		},
		{name: "after two dashes", argv: append([]string{"--"}, all...), delivered: true, whole: true, swallowed: true},
	} {
		t.Run(test.name, func(t *testing.T) {
			assert.Equal(t, test.delivered, c.Delivered(test.argv), "Delivered")
			assert.Equal(t, test.whole, c.DeliveredWhole(test.argv), "DeliveredWhole")
			assert.Equal(t, test.swallowed, c.Swallowed(test.argv), "Swallowed")
			assert.Equal(t, test.mangled, labelsOf(Mangled(c.Tricky, test.argv)))
		})
	}
}

func TestAroundLeavesOutTheCanary(t *testing.T) {
	c := New()
	own := c.Ordinary[0]
	before, after := c.Around(slices.Concat([]string{own, "--v=1"}, argvOf(t, c.File(c.Tricky...)), []string{own}))
	assert.Equal(t, []string{own, "--v=1"}, before)
	assert.Equal(t, []string{own}, after)

	before, after = c.Around([]string{"--v=1"})
	assert.Equal(t, []string{"--v=1"}, before)
	assert.Nil(t, after)
}
