package unit

import (
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/kubeletsvc/packer-plugin-kubelet/internal/base/testkit"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/kubelet/flags"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/target/tree"
)

func loadText(t *testing.T, root, content string) (*Service, Environment) {
	files, write := tree.New(tree.Style{}, root).Overlay()
	require.NoError(t, write.MkdirAll(AdminDir))
	require.NoError(t, write.WriteFile(AdminDir+"/kubelet.service", []byte(content), 0o644))
	index, err := NewIndex(files)
	require.NoError(t, err)
	service, err := index.Load("kubelet.service")
	require.NoError(t, err)
	environment, _ := service.LoadEnvironment()
	return service, environment
}

func TestAnyTextSurvivesQuotingAndAddsNoDirective(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 1))
	root := t.TempDir()
	for range 500 {
		args := []string{
			testkit.HardToQuote(random),
			testkit.HardToQuote(random) + "\nExecStartPre=/bin/evil",
			testkit.HardToQuote(random),
		}
		service, environment := loadText(t, root, "[Service]\nEnvironment="+QuoteSetting("X="+JoinVariable(args))+
			"\nExecStart=/bin/k "+QuoteArgument(args[0])+" "+QuoteArgument(args[1])+" "+QuoteArgument(args[2])+" $X\n")
		require.Empty(t, service.Hooks)
		require.Equal(t, append(args, args...), flags.Texts(service.Commands[0].Args(environment)))

		for _, list := range [][]string{args, {args[0], args[2]}} {
			assignments, err := ParseEnvironmentFile(BareAssignment("X", list)+"\n", 0)
			require.NoError(t, err)
			require.Len(t, assignments, 1)
			require.Equal(t, list, SplitVariable(assignments[0].Value))
		}
	}
}

func TestACommentTakesTheNextLineOnlyBefore254(t *testing.T) {
	for release, count := range map[int]int{0: 0, 252: 0, 254: 1} {
		assignments, err := ParseEnvironmentFile("# note \\\nA=1\n", release)
		require.NoError(t, err)
		assert.Len(t, assignments, count, "release %d", release)
	}
}

func FuzzUnitFile(f *testing.F) {
	for _, c := range testkit.UnitCases(f) {
		for _, content := range c.Files {
			if text, ok := content.(string); ok {
				f.Add(text)
			}
		}
	}
	root := f.TempDir()
	f.Fuzz(func(t *testing.T, content string) {
		service, environment := loadText(t, root, content)
		for _, command := range service.Commands {
			require.NotEmpty(t, command.Program)
			for _, word := range command.Args(environment) {
				require.Positive(t, word.Line)
			}
		}
	})
}

func FuzzEnvironmentFile(f *testing.F) {
	for _, c := range testkit.FlagsCases(f) {
		f.Add(string(c.File))
	}
	f.Fuzz(func(t *testing.T, content string) {
		assignments, _ := ParseEnvironmentFile(content, 0)
		for _, a := range assignments {
			require.Contains(t, content[a.Start:a.End], "=")
			again, err := ParseEnvironmentFile(BareAssignment("X", SplitVariable(a.Value)), 0)
			require.NoError(t, err)
			require.Equal(t, SplitVariable(a.Value), SplitVariable(again[0].Value))
		}
	})
}

func TestVariablesThatMultiplyAreRefusedInAnyCommand(t *testing.T) {
	for _, key := range []string{"ExecStart", "ExecStartPre", "ExecStartPost"} {
		variable := "Environment=A=" + strings.Repeat("x", 100_000)
		service, _ := loadText(t, t.TempDir(), "[Service]\n"+variable+"\n"+key+"=/bin/true"+strings.Repeat(" $A", 100))
		_, err := service.LoadEnvironment()
		assert.ErrorContains(t, err, "expand to over the limit", key)
	}
}
