package install

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestWithoutRemovesOnlyOurFlags(t *testing.T) {
	for name, c := range map[string]struct {
		args, ours, rest string
		place            int
	}{
		"in the middle":           {"--v=1 --port=2 --a=3", "--port=2", "--v=1 --a=3", 1},
		"the last of two repeats": {"--v=1 --a=2 --v=1", "--v=1", "--v=1 --a=2", 2},
		"a flag of two words":     {"--port 2 --v=1", "--port 2", "--v=1", 0},
		"scattered":               {"--a=1 --b=2 --c=3 --d=4", "--d=4 --b=2", "--a=1 --c=3", 1},
		"edited by someone else":  {"--v=2", "--v=1", "--v=2", 1},
	} {
		t.Run(name, func(t *testing.T) {
			rest, place := without(strings.Fields(c.args), strings.Fields(c.ours))
			assert.Equal(t, strings.Fields(c.rest), rest)
			assert.Equal(t, c.place, place)
		})
	}
}

// A quadratic search takes minutes on this input, and a linear one a few milliseconds.
func TestWithoutIsLinear(t *testing.T) {
	args := make([]string, 30_000)
	for i := range args {
		args[i] = fmt.Sprintf("--node-labels=k%d=v", i)
	}
	start := time.Now()
	rest, _ := without(args, args)
	assert.Empty(t, rest)
	assert.Less(t, time.Since(start), 5*time.Second)
}

func TestTheReleasedClaimFormatStillOpens(t *testing.T) {
	c, err := decodeClaim([]byte(`{"version":1,"file":"/a","args":["--v=2"],"original_line":"A=","created_file":true}`))
	require.NoError(t, err)
	assert.Equal(t, claim{Version: 1, File: "/a", Args: []string{"--v=2"}, OriginalLine: "A=", CreatedFile: true}, c)
}

func TestANewerClaimFormatIsRefused(t *testing.T) {
	_, err := decodeClaim([]byte(`{"version":2,"args":{}}`))
	assert.EqualError(t, err, "it is from a newer kubeletsvc (format 2)")
}
