package buildertests

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/kubeletsvc/packer-plugin-kubelet/builder-tests/lab"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/report"
)

// faulty is a guest whose program can be failed or killed at its Nth step.
type faulty struct{ lab.Guest }

func systemOf(g lab.Guest) string {
	if _, isWindows := g.(*lab.Windows); isWindows {
		return "windows"
	}
	return "linux"
}

func newFaulty(t *testing.T, manager string) faulty {
	g := newGuest(t, manager)
	putProgram(t, g, lab.Program, lab.Build(t, systemOf(g), "cmd/kubeletsvc-agent", "-tags=faultinject"))
	return faulty{g}
}

// run reports whether the fault was reached.
func (g faulty) run(t *testing.T, fault string, args ...string) (lab.Output, bool) {
	out := g.Kubeletsvc(t, lab.Program, []string{"KUBELETSVC_FAULT=" + fault}, args...)
	return out, strings.Contains(out.Stderr, "injected fault")
}

func TestFaultAtEveryStep(t *testing.T) {
	forEach(t, sample(managers, "systemd", "nssm"), func(t *testing.T, manager string) {
		g := newFaulty(t, manager)
		write(t, g, flagsFile, "KUBELET_KUBEADM_ARGS=--v=2\n")
		static := []string{"install", "--service-manager", manager, "--verify-method=static", "--extra-args=--max-pods=9"}
		// A Windows guest switches to its other manager. A Linux guest has only one, so only its options change.
		otherManager := cmp.Or(map[string]string{"nssm": "windows_service", "windows_service": "nssm"}[manager], manager)
		other := []string{
			"install", "--service-manager", otherManager, "--verify-method=static", "--extra-args=--max-pods=9",
			"--environment=A=b", "--start-at-boot=false",
		}
		for _, operation := range []struct {
			name     string
			from, do []string
		}{
			{"install", []string{"remove"}, []string{"install", "--service-manager", manager}},
			{"switch", static, other},
			{"remove", static, []string{"remove"}},
			{"probe", static, []string{"verify"}},
		} {
			lab.Result(t, g, operation.from...)
			require.Zero(t, lab.Result(t, g, operation.do...).ExitStatus())
			done := g.Listing(t)
			faults := 0
			for _, kind := range []string{"fail", "kill"} {
				// A short run tries one step of each operation.
				first := size(1+len(manager+kind+operation.name)%7, 1)
				if operation.name == "probe" && systemOf(g.Guest) == "linux" {
					first = 1 // It changes nothing, so its start is its only step.
				}
				for step := first; step == first || lab.Long; step++ {
					lab.Result(t, g, operation.from...)
					old := g.Listing(t)
					about := fmt.Sprintf("%s, %s at step %d", operation.name, kind, step)
					out, reached := g.run(t, fmt.Sprint(kind, ":", step), operation.do...)
					if !reached {
						break
					}
					faults++
					require.NotZero(t, out.Status, about)
					keptJournal := strings.Contains(out.Stderr, "Left over") || strings.Contains(out.Stderr, "removing the journal")
					if kind == "fail" && !keptJournal {
						require.Equal(t, old, g.Listing(t), "%s\n%s", about, out)
					}
					next := lab.Result(t, g, "verify", "--verify-method=static")
					require.Empty(t, next.Error, about)
					if after := g.Listing(t); !slices.Equal(after, done) {
						require.Equal(t, old, after, "%s, after the next run", about)
					}
				}
			}
			t.Logf("%s: %d faults", operation.name, faults)
			assert.Positive(t, faults)
		}
	})
}

func TestFullDiskAndReadOnlyTarget(t *testing.T) {
	t.Parallel()
	g := lab.NewLinux(t, "openrc")
	for options, remedy := range map[string]string{"size=1m": "free some space", "ro": "remount it writable"} {
		g.Shell(t, "mount -t tmpfs -o "+options+" tmpfs /usr/local/bin").OK(t)
		before := g.Listing(t)
		assert.Contains(t, lab.Result(t, g, "install").Error, remedy)
		assert.Equal(t, before, g.Listing(t))
		assert.Empty(t, g.Shell(t, "ls -A /usr/local/bin; umount /usr/local/bin").OK(t))
	}
}

func TestTwoRunsAtOnceTakeTurns(t *testing.T) {
	forEach(t, sample([]string{"systemd", "windows_service"}, "systemd"), func(t *testing.T, manager string) {
		g := newGuest(t, manager)
		outputs := make([]lab.Output, 3)
		var runs sync.WaitGroup
		for i := range outputs {
			runs.Go(func() { outputs[i] = g.Kubeletsvc(t, lab.Program, nil, "install", "--format=json") })
		}
		runs.Wait()
		changed := slices.DeleteFunc(outputs, func(out lab.Output) bool {
			return !requireWired(t, lab.ParseResult(t, out), report.Live).Changed
		})
		assert.Len(t, changed, 1)
	})
}
