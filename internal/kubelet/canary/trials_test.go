package canary

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/kubeletsvc/packer-plugin-kubelet/internal/kubelet/flags"
)

func TestTryWrapper(t *testing.T) {
	ownFile := flags.Format("--v=2")
	losing := func(part string) Starter {
		return func(flagsFile []byte) (Start, error) { return Start{Argv: without(argvOf(t, flagsFile), part)}, nil }
	}
	failingOn := func(part string) Starter {
		return func(flagsFile []byte) (Start, error) {
			if strings.Contains(string(flagsFile), part) {
				return Start{Failure: "syntax error"}, nil
			}
			return faithful(flagsFile)
		}
	}
	for _, test := range []struct {
		name    string
		service Starter
		ownFile []byte
		starts  int
		mangled []string
		own     *Start
	}{
		{name: "it delivers everything", service: faithful, starts: 2},
		{
			name: "it has a file of its own", service: faithful, ownFile: ownFile, starts: 3,
			own: &Start{Argv: []string{"--v=2"}},
		},
		{name: "it loses spaces", service: losing(" "), starts: 2, mangled: []string{"a quoted space"}},
		{name: "one value stops it, so each is tried alone", service: failingOn("<"), starts: 8, mangled: []string{"<"}},
		{name: "it loses an ordinary flag", service: losing("--node-labels"), ownFile: ownFile, starts: 1},
		{name: "it never starts", service: failingOn("--"), ownFile: ownFile, starts: 1},
	} {
		t.Run(test.name, func(t *testing.T) {
			starts := 0
			counted := func(flagsFile []byte) (Start, error) {
				starts++
				return test.service(flagsFile)
			}
			trials, err := New().TryWrapper(counted, test.ownFile)
			require.NoError(t, err)
			assert.True(t, trials.OfWrapper)
			assert.Equal(t, test.starts, starts)
			assert.Equal(t, test.mangled, labelsOf(trials.Mangled))
			assert.Equal(t, test.own, trials.Own)
		})
	}
}

func TestAnErrorInAnyStartEndsTheTrials(t *testing.T) {
	for failing := 1; failing <= 3; failing++ {
		starts := 0
		_, err := New().TryWrapper(func(flagsFile []byte) (Start, error) {
			starts++
			if starts == failing {
				return Start{}, assert.AnError
			}
			return faithful(flagsFile)
		}, flags.Format("--v=2"))
		assert.ErrorIs(t, err, assert.AnError)
		assert.Equal(t, failing, starts)
	}
}

func TestTryCommandStartsOnceWithTheWholeCanary(t *testing.T) {
	c := New()
	trials, err := c.TryCommand(faithful)
	require.NoError(t, err)
	assert.Equal(t, Trials{First: Start{Argv: argvOf(t, c.File(c.Tricky...))}}, trials)
}
