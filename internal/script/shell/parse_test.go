package shell

import (
	"math/rand/v2"
	"os/exec"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/kubeletsvc/packer-plugin-kubelet/internal/kubelet/flags"
)

// randomLines draws a command over several lines, with comments and backslashes in all the wrong places.
func randomLines(random *rand.Rand) string {
	pick := func(choices ...string) string { return choices[random.IntN(len(choices))] }
	script := pick("", "", "A=1 # a \\\n", "# a \\\n", "if true; then # a \\\n:\nfi\n", "true && # a \\\n",
		"for i in 1; # a \\\ndo A=$i; done\n", "case a in # a \\\na) A=2;; # b \\\nesac\n", "f() # a \\\n{ A=3; }; f\n")
	script += "exec k first"
	for range 1 + random.IntN(6) {
		script += pick(" ", " ", " \\\n", " \\\n  ", "\\\n", " \\\n\\\n")
		script += pick("a", "$A", `"$A"`, "b#c", `"#d"`, `'# e'`, "#", "# f", `\#`, `g\\`, "\"h \\\n# i\"", "# j\n")
	}
	return script + pick("", "\n", " \\\n", " # k \\\n  last\n")
}

func TestCommentsAndContinuationsAgreeWithRealShells(t *testing.T) {
	const scripts = 50
	for name, dialect := range map[string]Dialect{"dash": Dash, "bash": Bash} {
		t.Run(name, func(t *testing.T) {
			if _, err := exec.LookPath(name); err != nil {
				t.Skip(name + " is not installed")
			}
			random := rand.New(rand.NewPCG(1, 2))
			decided := 0
			for range scripts {
				script := randomLines(random)
				printing := strings.Replace(script, "exec k", "exec printf '%s|'", 1)
				output, err := exec.CommandContext(t.Context(), name, "-c", printing).Output()
				require.NoError(t, err, script)
				sh := runScript(dialect, script)
				// The parser can stumble on what follows a comment before we have corrected it. The start is then unknown.
				if strings.Contains(sh.WhyUnknown.Text, "cannot parse") {
					continue
				}
				decided++
				require.NotNil(t, sh.Launch, "%q: %s", script, sh.WhyUnknown.Text)
				assert.Equal(t, string(output), strings.Join(flags.Texts(sh.Launch.Argv[1:]), "|")+"|", "%q", script)
			}
			assert.Greater(t, decided, scripts*8/10)
		})
	}
}

func TestTooManyContinuedCommentsAreUnknown(t *testing.T) {
	sh := runScript(Dash, strings.Repeat("# "+strings.Repeat("a", 1000)+" \\\n", 200)+"exec k")
	assert.Contains(t, sh.WhyUnknown.Text, "too many comments end in a backslash")
}
