package buildertests

import (
	"fmt"
	"maps"
	"math/rand/v2"
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/kubeletsvc/packer-plugin-kubelet/builder-tests/lab"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/flags"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/report"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/testkit"
)

// recordingKubelet returns the content of programs/argvlog, a stand-in for kubelet that logs its arguments.
func recordingKubelet(t *testing.T) string {
	return lab.Get(t, lab.Build(t, "linux", "builder-tests/programs/argvlog"))
}

func withTree(t *testing.T, g *lab.Linux, tree testkit.Tree, use func()) {
	tree.Write(t, g.Path(""))
	use()
	for name := range tree {
		require.NoError(t, os.Remove(g.Path(name)))
	}
}

func TestLiveVerdictFollowsEveryCase(t *testing.T) {
	forEach(t, systemds(), func(t *testing.T, init string) {
		g := lab.NewLinux(t, init)
		for _, c := range testkit.UnitCases(t) {
			withTree(t, g, c.Files, func() {
				result := lab.Result(t, g, "verify", "--verify-method=live")
				assert.Equal(t, map[bool]report.Verdict{true: report.Wired, false: report.NotWired}[c.Delivered], result.Verdict, "%s\n%s", c.Name, result.Text(false))
				assert.Equal(t, append([]string{}, c.Argv...), result.Argv, c.Name)
			})
		}
	})
}

// realStart returns what systemd passes to kubelet, and how often it runs it.
func realStart(t *testing.T, g *lab.Linux) (argv []string, runs int) {
	// kubeadm uses the name kubelet even if it is an alias, for which systemd 257's --wait never returns.
	g.Shell(t, `: > /lab/argv; systemctl daemon-reload; systemctl start kubelet || true
		until [[ $(systemctl show -P ActiveState kubelet) = @(inactive|failed) ]]; do sleep 0.01; done; systemctl reset-failed`).OK(t)
	recorded := lab.Get(t, g.Path("/lab/argv"))
	if recorded == "" {
		return nil, 0
	}
	return strings.Split(strings.TrimSuffix(recorded, "\x00"), "\x00")[1:], strings.Count("\x00"+recorded, "\x00ran\x00")
}

func TestStaticResolverAgreesWithSystemd(t *testing.T) {
	var halves []string
	for _, init := range systemds() {
		halves = append(halves, init+"+even", init+"+odd")
	}
	forEach(t, halves, func(t *testing.T, pair string) {
		init, half, _ := strings.Cut(pair, "+")
		g := lab.NewLinux(t, init)
		write(t, g, "/usr/bin/kubelet", recordingKubelet(t))
		g.Shell(t, `mkdir -p /etc/systemd/system.conf.d; printf '[Manager]\nDefaultStartLimitIntervalSec=0\n' > /etc/systemd/system.conf.d/lab.conf; systemctl daemon-reexec`).OK(t)
		tally := map[string]int{}
		for seed := len(half) % 2; seed < size(120, 1000); seed += 2 {
			tree, plain := treeMaker{rand.New(rand.NewPCG(uint64(seed), 0))}.tree()
			withTree(t, g, tree, func() {
				static := lab.Result(t, g, "verify", "--verify-method=static")
				argv, runs := realStart(t, g)
				tally[string(static.Verdict)]++
				about := fmt.Sprintf("seed %d\n%s\nsystemd ran kubelet %d times, with %q\n%s", seed, describe(tree), runs, argv, static.Text(false))
				if static.Verdict == report.Unknown {
					assert.True(t, strings.Contains(describe(tree), "/opt/node/start ") || strings.Contains(describe(tree), "oneshot"), "unknown without a wrapper: %s", about)
					return
				}
				assert.Equal(t, runs > 0 && len(flags.Missing(plain, argv)) == 0, static.Verdict == report.Wired, about)
				assert.Equal(t, append([]string{}, argv...), static.Argv, about)
			})
		}
		t.Logf("verdicts: %v", tally)
		assert.Greater(t, min(tally["wired"], tally["not_wired"]), size(120, 1000)/20, "the generator must give both verdicts")
	})
}

func describe(tree testkit.Tree) string {
	var text string
	for _, name := range slices.Sorted(maps.Keys(tree)) {
		text += fmt.Sprintf("%s: %q\n", name, tree[name])
	}
	return text
}

func TestAnyArgumentSurvivesEachManager(t *testing.T) {
	forEach(t, managers, func(t *testing.T, manager string) {
		g := newGuest(t, manager)
		random := rand.New(rand.NewPCG(1, 2))
		var args []string
		options := []string{"--service-manager", manager, "--runtime-service=none", "--install-path", `/opt/it's a  (dir) é;$x`, "--kubelet-path=/k/kubelet.exe", "--nssm-path=/k/nssm.exe"}
		for i := range 60 {
			args = append(args, fmt.Sprintf("--a%d=%s", i, testkit.AwkwardText(random)))
			options = append(options, "--extra-args", args[i])
		}
		windows, isWindows := g.(*lab.Windows)
		if !isWindows {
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
		lab.Await(t, 10*time.Second, "kubelet to start", func() bool { return g.(*lab.Linux).Shell(t, "test -s /lab/argv").Status == 0 })
		assert.Subset(t, strings.Split(lab.Get(t, g.Path("/lab/argv")), "\x00"), args)
	})
}
