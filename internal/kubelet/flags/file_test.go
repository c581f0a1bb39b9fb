package flags

import (
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/kubeletsvc/packer-plugin-kubelet/internal/base/testkit"
)

func TestReaderGivesTheLauncherColumn(t *testing.T) {
	mayRefuse := map[string]string{
		"lowercase-key":                   "write the name as",
		"windows-path-trailing-backslash": "never closed",
	}
	for _, c := range testkit.FlagsCases(t) {
		file, err := ParseFile(c.File)
		if cause, refused := mayRefuse[c.Name]; refused || c.Launcher == nil {
			assert.ErrorContains(t, err, cause, c.Name)
		} else if assert.NoError(t, err, c.Name) {
			assert.Equal(t, c.Launcher, file.Args, c.Name)
		}
	}
}

func TestEveryCutOfKubeadmsFileIsRefused(t *testing.T) {
	whole := Format("--cloud-provider=external", `--a="x y"`, `--b=C:\k\`)
	for length := range len(whole) - 1 {
		_, err := ParseFile(whole[:length])
		assert.Error(t, err, "%q", whole[:length])
	}
}

func TestPlainFlagsSurviveKubeadmsFormat(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 1))
	dropSeparators := strings.NewReplacer(" ", "", "\t", "", `"`, "", "'", "")
	for range 2000 {
		arg := "--a=" + dropSeparators.Replace(testkit.HardToQuote(random))
		file, err := ParseFile(Format(arg, "--b"))
		require.NoError(t, err)
		require.Equal(t, []string{arg, "--b"}, file.Args)
	}
}

func TestRefusals(t *testing.T) {
	for cause, content := range map[string][]byte{
		"over the limit of 1048576": make([]byte, MaxFileSize+1),
		"over 10000 arguments":      Format(strings.Repeat("--a ", MaxArgs+1)),
		"no-break":                  Format("--a=1\u00a0--b=2"),
		"argument 1 is over":        Format(strings.Repeat("a", MaxArgLength+1)),
	} {
		_, err := ParseFile(content)
		assert.ErrorContains(t, err, cause)
	}
}

func FuzzParseFile(f *testing.F) {
	for _, c := range testkit.FlagsCases(f) {
		f.Add(c.File)
	}
	f.Fuzz(func(t *testing.T, content []byte) {
		file, err := ParseFile(content)
		if err != nil {
			return
		}
		var regrouped []string
		for _, flag := range Parse(file.Args) {
			regrouped = append(regrouped, flag.Args...)
		}
		require.Equal(t, file.Args, append([]string{}, regrouped...))
		require.True(t, Equivalent(file.Args, regrouped))
	})
}
