package flags

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestParse(t *testing.T) {
	for name, c := range map[string]struct{ args, want string }{
		"a boolean leaves the next word":    {"--runonce true", "runonce=true =true"},
		"a value may be the next argument":  {"--max_pods 5 -v 2", "max-pods=5 v=2"},
		"a value may look like a flag":      {"--node-ip --v=2", "node-ip=--v=2"},
		"a hidden flag is known":            {"--iptables-drop-bit -1", "iptables-drop-bit=-1"},
		"a Windows flag is known":           {"--windows-service x", "windows-service=true =x"},
		"an unknown flag takes only a word": {"--new --newer x", "new=true newer=x"},
		"two dashes end the flags":          {"-- --v=2", "=-- =--v=2"},
	} {
		var got []string
		for _, flag := range Parse(strings.Fields(c.args)) {
			got = append(got, flag.Name+"="+flag.Value)
		}
		assert.Equal(t, c.want, strings.Join(got, " "), name)
	}
}

func TestEquivalence(t *testing.T) {
	for name, c := range map[string]struct {
		a, b string
		same bool
	}{
		"a bare boolean":          {"--runonce", "--runonce=1", true},
		"a bare unknown flag":     {"--future", "--future=true", true},
		"underscore in a name":    {"--max_pods=5", "--max-pods 5", true},
		"order of two flags":      {"--v=2 --max-pods=5", "--max-pods=5 -v2", true},
		"merged labels":           {"--node-labels=a=1 --node-labels=b=2", "--node-labels=b=2,a=1", true},
		"appended items":          {"--cluster-dns=a --cluster-dns=b", "--cluster-dns=a,b", true},
		"order of a repeat":       {"--v=1 --v=2", "--v=2 --v=1", false},
		"order of a list":         {"--cluster-dns=a --cluster-dns=b", "--cluster-dns=b --cluster-dns=a", false},
		"underscore in a value":   {"--root-dir=/a_b", "--root-dir=/a-b", false},
		"an empty value is a set": {"--resolv-conf=", "", false},
	} {
		assert.Equal(t, c.same, Equivalent(strings.Fields(c.a), strings.Fields(c.b)), name)
	}
}

func TestIncludes(t *testing.T) {
	settings := Meaning(strings.Fields("--cluster-dns=a,b --cluster-dns=c --node-labels=x=1,y=2 --v=1 --v=2"))
	for arg, want := range map[string]bool{
		"--cluster-dns=b":   true,
		"--cluster-dns=b,c": true,
		"--cluster-dns=c,b": false,
		"--cluster-dns=d":   false,
		"--cluster-dns=":    false,
		"--node-labels=y=2": true,
		"--node-labels=y=1": false,
		"--v=2":             true,
		"--v=1":             false,
		"--port=1":          false,
	} {
		assert.Equal(t, want, settings.Includes(Parse([]string{arg})[0]), arg)
	}
}

func TestOverrides(t *testing.T) {
	overrides := Overrides(Parse(strings.Fields("--v=1 --node-labels=a=1 --node-labels=b=1 --cluster-dns=a --port=1 " +
		"--v=2 --node-labels=b=2 --cluster-dns=b --port=1")))
	require.Len(t, overrides, 2)
	assert.Equal(t, "--v=2", overrides[0].String())
	assert.Equal(t, "--node-labels=b=2", overrides[2].String())
}

// Linear code takes about a second for these arguments. Code that looks at all of them for each takes minutes.
func TestLongCommandLinesTakeLinearTime(t *testing.T) {
	var args []string
	for i := range 20_000 {
		args = append(args, fmt.Sprintf("--cluster-dns=%0400d", i), fmt.Sprintf("--node-labels=k%d=v", i), "--v=1")
	}
	start := time.Now()
	settings := Meaning(args)
	for _, flag := range Parse(args) {
		require.True(t, settings.Includes(flag))
	}
	assert.True(t, Equivalent(args, args))
	assert.Empty(t, Missing(args, args))
	assert.Empty(t, Overrides(Parse(args)))
	assert.Less(t, time.Since(start), 30*time.Second)
}
