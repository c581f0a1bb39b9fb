package quote

import (
	"math/rand/v2"
	"os/exec"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/kubeletsvc/packer-plugin-kubelet/internal/base/testkit"
)

func awkwardWords() []string {
	random := rand.New(rand.NewPCG(1, 1))
	words := []string{"a\nb", "~"}
	for range 500 {
		words = append(words, testkit.HardToQuote(random))
	}
	return words
}

func TestARealShellReadsShellBack(t *testing.T) {
	words := awkwardWords()
	printed, err := exec.Command("sh", "-c", `printf '%s\0' `+Shell(words...)).Output()
	require.NoError(t, err)
	assert.Equal(t, append(words, ""), strings.Split(string(printed), "\x00"))
}

func TestWindowsQuoting(t *testing.T) {
	words := awkwardWords()
	assert.Equal(t, words, SplitWindows(WindowsArgs(words...)))
	assert.Equal(t, `"C:\k\a.exe" "b c\\" d\e`, WindowsCommand(`C:\k\a.exe`, `b c\`, `d\e`))
	assert.Equal(t, []string{"a\nb", "c\r\n"}, SplitWindows("a\nb\tc\r\n"))
	assert.Equal(t, []string{"--a=", `b"c`, `d\\e f`, `g\`, `h"`},
		SplitWindows(`--a="" b\"c d\\e" "f "g\\" "h""`))
}

func TestPowerShellDoublesEveryKindOfQuote(t *testing.T) {
	assert.Equal(t, `'it''s ’’ $x'`, PowerShell(`it's ’ $x`))
}

func FuzzSplitWindows(f *testing.F) {
	f.Add(`"a b" c\"d \\" e`)
	f.Fuzz(func(t *testing.T, line string) {
		args := SplitWindows(line)
		require.Equal(t, args, SplitWindows(WindowsArgs(args...)))
	})
}
