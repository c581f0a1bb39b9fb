package script

import (
	"math/rand/v2"
	"os/exec"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestSedAgreesWithGNUSed(t *testing.T) {
	if version, _ := exec.Command("sed", "--version").Output(); !strings.Contains(string(version), "GNU") {
		t.Skip("needs GNU sed")
	}
	random := rand.New(rand.NewPCG(17, 0))
	pick := func(choices ...string) string { return choices[random.IntN(len(choices))] }
	pattern := func() string {
		return pick("", "", "^") + pick("a", "--b=[^ ]*", `\(a\|b\)`, "(a|b)+", `\sswap\s`, "#?", `x\+`, ".*", `\/`,
			"[[:space:]]*", `a\{2\}`, `\.`, `[\.]`, "a|ab", "$V", "a^", "*", `\(x$\|^#\)`) + pick("", "", "$", " ")
	}
	command := func() string {
		address := pick("", "", "2", "$", "/"+pattern()+"/", "2,3", "/a/,/b/", "/b/,$", "/x/!", "3,/a/")
		replacement := pick("", "y", "&&", `\1`, `$a\n`, `\&\/`)
		return address + pick("d", "a new", `i\  new`, "c one\\ntwo", "s/"+pattern()+"/"+replacement+"/"+pick("", "g"),
			"s#"+pattern()+"#"+replacement+"#")
	}
	image := testImage(t)
	compared := 0
	for range 300 {
		input := "aa --b=c/d xx\n/s none swap sw\n#a.b\n* $V a^\n\nab" + pick("", "\n")
		args := []string{pick("-E", "-u"), "-e", command(), "-e", pick(command(), "")}
		gnu := exec.Command("sed", args...)
		gnu.Stdin = strings.NewReader(input)
		want, err := gnu.Output()
		p := NewMachine(image.Overlay()).newProcess()
		p.stdin = input
		p.sed(args)
		if got := p.stdout.String(); err == nil && !IsComputed(got) {
			compared++
			assert.Equal(t, string(want), got, "%q", args)
		}
	}
	require.Greater(t, compared, 200)
}
