package buildertests

import (
	"fmt"
	"math/rand/v2"
	"os"
	"strings"
	"testing"
	"time"
	"unicode/utf8"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/kubeletsvc/packer-plugin-kubelet/builder-tests/lab"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/base/testkit"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/finding"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/kubelet/flags"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/report"
)

// recordingKubelet returns the content of programs/argvlog, a stand-in for kubelet that logs its arguments.
func recordingKubelet(t *testing.T) string {
	return lab.Get(t, lab.Build(t, "linux", "builder-tests/programs/argvlog"))
}

// withTree puts files in the guest for the time of a call.
func withTree(t *testing.T, g *lab.Linux, tree testkit.Tree, use func()) {
	tree.Write(t, g.Path(""))
	use()
	for name := range tree {
		require.NoError(t, os.Remove(g.Path(name)))
	}
}

func verdictFor(delivered bool) report.Verdict {
	if delivered {
		return report.Wired
	}
	return report.NotWired
}

func TestLiveVerdictFollowsEveryCase(t *testing.T) {
	forEach(t, systemds(), func(t *testing.T, init string) {
		g := lab.NewLinux(t, init)
		for i, c := range testkit.UnitCases(t) {
			if i%size(4, 1) != 0 {
				continue
			}
			withTree(t, g, c.Files, func() {
				result := lab.Result(t, g, "verify", "--verify-method=live")
				assert.Equal(t, verdictFor(c.Delivered), result.Verdict, "%s\n%s", c.Name, result.Text(false))
				assert.Equal(t, append([]string{}, c.Argv...), result.Argv, c.Name)
			})
		}
	})
}

// realStart has systemd start kubelet once. It returns the arguments that kubelet got, and whether it ran at all.
func realStart(t *testing.T, g *lab.Linux) (argv []string, ran bool) {
	// We poll because systemd 257's --wait never returns for an alias, and kubeadm always uses the name kubelet.
	output := g.Shell(t, `: > /lab/argv
		systemctl daemon-reload
		systemctl start kubelet || true
		until [[ $(systemctl show -P SubState kubelet) = @(dead|failed|auto-restart) ]]; do sleep 0.01; done
		cat /lab/argv`)
	output.OK(t)
	if output.Stdout == "" {
		return []string{}, false
	}
	return strings.Split(strings.TrimSuffix(output.Stdout, "\x00"), "\x00")[1:], true
}

// compareWithSystemd checks the static verdict on a tree against a real start, and returns that verdict.
func compareWithSystemd(t *testing.T, g *lab.Linux, tree unitTree) report.Verdict {
	static := lab.Result(t, g, "verify", "--verify-method=static")
	argv, ran := realStart(t, g)
	about := fmt.Sprintf("%s\nkubelet ran: %t, with %q\n%s", tree, ran, argv, static.Text(false))
	if static.Verdict == report.Unknown {
		assert.True(t, tree.mayBeUnknown, "unknown without a reason: %s", about)
		return static.Verdict
	}
	delivered := ran && len(flags.Missing(tree.plainFlags, argv)) == 0
	assert.Equal(t, verdictFor(delivered), static.Verdict, about)
	// When a command expands to no word at all, systemd 257 passes leftover memory, which differs at each start.
	mayGetGarbage := tree.namesItself && len(static.Argv) == 0 && len(argv) == 1 && !utf8.ValidString(argv[0])
	if !tree.hooksChangeArguments && !mayGetGarbage {
		assert.Equal(t, argv, static.Argv, about)
	}
	if len(tree.triggers) > 0 {
		assert.NotContains(t, static.Text(false), string(finding.ServiceDisabled.Code), about)
	}
	return static.Verdict
}

func TestStaticResolverAgreesWithSystemd(t *testing.T) {
	// Two guests for each release share the seeds.
	var halves []string
	for _, init := range systemds() {
		halves = append(halves, init+"+even", init+"+odd")
	}
	forEach(t, sample(halves, "systemd+even"), func(t *testing.T, name string) {
		init, half, _ := strings.Cut(name, "+")
		firstSeed := map[string]int{"even": 0, "odd": 1}[half]
		g := newTreeGuest(t, init)
		trees := size(40, 500)
		tally := map[report.Verdict]int{}
		for i := range trees {
			tree := drawUnitTree(firstSeed + 2*i)
			withUnitTree(t, g, tree, func() { tally[compareWithSystemd(t, g, tree)]++ })
		}
		t.Logf("verdicts: %v", tally)
		assert.Greater(t, min(tally[report.Wired], tally[report.NotWired]), trees/10, "both verdicts must be common")
		assert.Less(t, tally[report.Unknown], trees/5, "unknown must stay a small share")
	})
}

func TestAnyArgumentSurvivesEachManager(t *testing.T) {
	forEach(t, andVariants(managers...), func(t *testing.T, guest string) {
		g := newGuest(t, guest)
		manager := managerOf(guest)
		random := rand.New(rand.NewPCG(1, 2))
		options := []string{
			"--service-manager", manager, "--runtime-service=none", "--install-path", `/opt/it's a  (dir) é;$x`,
			"--kubelet-path=/k/kubelet.exe", "--nssm-path=/k/nssm.exe",
			"--ignore-findings=flag-rejected", // No kubelet has the flags below.
		}
		var args []string
		for i := range 60 {
			args = append(args, fmt.Sprintf("--a%d=%s", i, testkit.HardToQuote(random)))
			options = append(options, "--extra-args", args[i])
		}
		windows, isWindows := g.(*lab.Windows)
		if !isWindows {
			// Beside a real kubelet, the small stand-in would be taken for its wrapper.
			require.NoError(t, os.Remove(g.Path("/usr/bin/kubelet")))
			write(t, g, "/k/kubelet.exe", recordingKubelet(t))
		}
		install(t, g, options...)
		write(t, g, configFile, "")
		write(t, g, flagsFile, string(flags.Format()))
		g.Service(t, "start")
		if isWindows {
			assert.Subset(t, awaitStart(t, windows, 1).Args, args)
			return
		}
		lab.Await(t, 10*time.Second, "kubelet to start", func() bool {
			return g.(*lab.Linux).Shell(t, "test -s /lab/argv").Status == 0
		})
		assert.Subset(t, strings.Split(lab.Get(t, g.Path("/lab/argv")), "\x00"), args)
	})
}
