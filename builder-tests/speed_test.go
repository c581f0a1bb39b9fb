//go:build bench

package buildertests

import (
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/kubeletsvc/packer-plugin-kubelet/builder-tests/lab"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/base/testkit"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/kubelet/flags"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/report"
)

// TestSpeed prints the table for make bench. It fails if a row misses its target.
func TestSpeed(t *testing.T) {
	var lines []string
	for _, subject := range []struct {
		name    string
		measure func(*testing.T) []row
	}{
		{"ansible", measureAnsible},
		{"startup", measureStartupChecks},
		{"profile", measureProfile},
		{"launcher", measureLauncher},
		{"upload", measureUpload},
		{"size", measureSize},
		{"static", measureStatic},
		{"templates", measureTemplates},
		{"lint", measureLint},
		{"qcow2", measureQcow2},
		{"ova", measureOVA},
		{"report", measureReport},
	} {
		t.Run(subject.name, func(t *testing.T) {
			for _, measured := range subject.measure(t) {
				lines = append(lines, measured.String())
				assert.True(t, measured.met || measured.target == "", "this row misses its target:\n%s", measured)
			}
		})
	}
	require.NotEmpty(t, lines, "nothing was measured; does the pattern match the name of a group?")
	const heading = "| Work | Baseline | Ours | Figure | Target | Met |\n|---|---|---|---|---|---|"
	fmt.Printf("\n%s\n%s\n\n", heading, strings.Join(lines, "\n"))
}

// A row without a target only reports its figure.
type row struct {
	work, baseline, ours, figure, target string
	met                                  bool
}

func (r row) String() string {
	met := ""
	if r.met {
		met = "yes"
	} else if r.target != "" {
		met = "no"
	}
	return "| " + strings.Join([]string{r.work, r.baseline, r.ours, r.figure, r.target, met}, " | ") + " |"
}

// fasterRow reports whether ours is at least target times as fast as the baseline.
func fasterRow(work string, baseline, ours time.Duration, target float64) row {
	goal := fmt.Sprint(target, " times")
	if target == 1 {
		goal = "faster"
	}
	return row{
		work:     work,
		baseline: milliseconds(baseline),
		ours:     milliseconds(ours),
		figure:   fmt.Sprintf("%.1f times", ratio(baseline, ours)),
		target:   goal,
		met:      ratio(baseline, ours) >= target,
	}
}

func ratio(a, b time.Duration) float64 { return float64(a) / float64(b) }

func milliseconds(d time.Duration) string {
	return fmt.Sprint(d.Round(time.Millisecond).Milliseconds(), " ms")
}

// A contender does its work once, and returns how long that took.
type contender func() time.Duration

// medians lets the contenders take turns, so that a change in the machine's load affects them all alike.
func medians(rounds int, contenders ...contender) []time.Duration {
	samples := make([][]time.Duration, len(contenders))
	for range rounds {
		for i, measure := range contenders {
			samples[i] = append(samples[i], measure())
		}
	}
	result := make([]time.Duration, len(contenders))
	for i := range samples {
		result[i] = median(samples[i])
	}
	return result
}

func median(samples []time.Duration) time.Duration {
	return slices.Sorted(slices.Values(samples))[len(samples)/2]
}

func timed(work func()) time.Duration {
	began := time.Now()
	work()
	return time.Since(began)
}

const stockTasks = `- ansible.builtin.file:
    {path: /etc/systemd/system/kubelet.service.d, state: directory, mode: "0755"}
- ansible.builtin.file: {path: /etc/kubernetes/manifests, state: directory, mode: "0755"}
- ansible.builtin.file: {path: /var/lib/kubelet, state: directory, mode: "0755"}
- ansible.builtin.template: {src: %[1]s/unit, dest: /etc/systemd/system/kubelet.service, mode: "0644"}
- ansible.builtin.template:
    {src: %[1]s/drop-in, dest: /etc/systemd/system/kubelet.service.d/10-kubeadm.conf, mode: "0644"}
- ansible.builtin.template: {src: %[1]s/default, dest: /etc/default/kubelet, mode: "0644"}
- ansible.builtin.systemd: {name: kubelet, enabled: true, daemon_reload: true}`

func measureAnsible(t *testing.T) []row {
	templates := t.TempDir()
	dropIn := lab.Repo("examples/demo/image/usr/lib/systemd/system/kubelet.service.d/10-kubeadm.conf")
	testkit.Tree{
		"/unit":    unwiredUnit,
		"/default": "KUBELET_EXTRA_ARGS={{ extra | default('') }}\n",
		"/drop-in": lab.Get(t, dropIn),
	}.Write(t, templates)

	stock := lab.NewLinux(t, "systemd")
	withPython := stock.AnsibleVars()
	withPython["ansible_python_interpreter"] = "/usr/bin/python3"
	stockAgain := func() time.Duration {
		return timed(func() { lab.Play(t, withPython, fmt.Sprintf(stockTasks, templates)).OK(t) })
	}
	stockInstall := func() time.Duration {
		stock.Shell(t, `rm -rf /etc/systemd/system/{,*/}kubelet.service*
			rm -rf /etc/kubernetes /var/lib/kubelet /etc/default/kubelet
			systemctl daemon-reload`).OK(t)
		return stockAgain()
	}

	ours := lab.NewLinux(t, "systemd")
	oursAgain := func(method string) contender {
		task := "- kubeletsvc.node.kubelet_service: verify_method=" + method
		return func() time.Duration {
			return timed(func() { lab.Play(t, ours.AnsibleVars(), task).OK(t) })
		}
	}
	oursInstall := func(method string) contender {
		return func() time.Duration {
			lab.Result(t, ours, "remove")
			return oursAgain(method)()
		}
	}

	withTemplate := "static kubeadm_config=" + lab.Repo("examples/demo/workers-repaired.yaml")
	times := medians(7, stockInstall, stockAgain, oursInstall("static"), oursAgain("static"), oursInstall("live"),
		oursInstall(withTemplate))
	return []row{
		fasterRow("Ansible: install, static verify", times[0], times[2], 4),
		fasterRow("Ansible: no change, static verify", times[1], times[3], 4),
		fasterRow("Ansible: install, live probe", times[0], times[4], 2.5),
		fasterRow("Ansible: install with a template, static verify", times[0], times[5], 2.5),
	}
}

func measureProfile(t *testing.T) []row {
	const limit, maxKB = 500 * time.Millisecond, 500
	g := lab.NewLinux(t, "systemd")
	lab.Result(t, g, "install", "--verify-method=static")
	verifyWith := func(option string) contender {
		command := g.Enter(lab.Program, "verify", "--verify-method=static", option)
		return func() time.Duration { return timed(func() { lab.Run(t, command...).OK(t) }) }
	}
	times := medians(11, verifyWith("--profile-file="), verifyWith("--profile-file=/lab/node.profile"))
	added := times[1] - times[0]
	sizeKB := len(lab.Get(t, g.Path("/lab/node.profile"))) / 1000
	return []row{{
		work:     "Verify in a Debian guest, without and with its profile",
		baseline: milliseconds(times[0]),
		ours:     milliseconds(times[1]),
		figure:   fmt.Sprintf("%s more, %d KB", milliseconds(added), sizeKB),
		target:   fmt.Sprintf("under %s and %d KB", milliseconds(limit), maxKB),
		met:      added < limit && sizeKB < maxKB,
	}}
}

// measureStartupChecks compares the agent with the release that has none of the checks of whether kubelet will start.
func measureStartupChecks(t *testing.T) []row {
	const (
		released = "/lab/released"
		target   = 300 * time.Millisecond
	)
	g := lab.NewLinux(t, "systemd")
	putProgram(t, g, released, lab.Released(t, "linux"))
	putProgram(t, g, lab.Program, lab.Repo("bin/kubeletsvc-agent"))
	installed := lab.Result(t, g, "install", "--verify-method=static", "--kubelet-config=maxPods: 50")
	require.Equal(t, report.Accepted, installed.Startup, "the real kubelet must be asked")
	verifyWith := func(program string) contender {
		command := g.Enter(program, "verify", "--verify-method=static")
		return func() time.Duration { return timed(func() { lab.Run(t, command...).OK(t) }) }
	}
	times := medians(21, verifyWith(released), verifyWith(lab.Program))
	added := times[1] - times[0]
	return []row{{
		work:     "Verify in a guest, without and with the startup checks",
		baseline: milliseconds(times[0]),
		ours:     milliseconds(times[1]),
		figure:   milliseconds(added) + " more",
		target:   "under " + milliseconds(target),
		met:      added < target,
	}}
}

// measureLauncher compares the time that the launcher, a bare Go wrapper and a PowerShell script each add to a start.
func measureLauncher(t *testing.T) []row {
	g := lab.NewWindows(t)
	putProgram(t, g, lab.Program, lab.Repo("bin/kubeletsvc-agent.exe"))
	putProgram(t, g, "/k/barewrapper", lab.Build(t, "windows", "builder-tests/programs/barewrapper"))
	install(t, g, "--service-manager=nssm")
	write(t, g, "/k/StartKubelet.ps1", splittingScript)
	// With this configuration the stand-in kubelet records its start and exits.
	write(t, g, configFile, "crash")
	write(t, g, flagsFile, string(flags.Format("--v=2")))
	untilKubelet := func(command ...string) contender {
		return func() time.Duration {
			began, err := time.Parse(time.RFC3339Nano, g.Ctl(t, append([]string{"time"}, command...)...).OK(t))
			require.NoError(t, err)
			all := starts(t, g)
			taken := all[len(all)-1].At.Sub(began)
			require.Positive(t, taken, "%v did not start kubelet", command)
			return taken
		}
	}

	direct := untilKubelet(`C:\k\kubelet.exe`)
	wrapper := untilKubelet(`C:\k\barewrapper.exe`, `C:\k\kubelet.exe`)
	launcher := untilKubelet(`C:\k\kubeletsvc.exe`, "launch", `C:\k\kubeletsvc.json`)
	script := untilKubelet(lab.PowerShell(), "-NoProfile", `C:\k\StartKubelet.ps1`)
	return []row{againstWrapper(direct, wrapper, launcher), againstScript(direct, script, launcher)}
}

// againstWrapper takes many rounds, because single starts vary by more than the difference that it measures.
func againstWrapper(direct, wrapper, launcher contender) row {
	const target = 1.5
	times := medians(201, direct, wrapper, launcher)
	byWrapper := times[1] - times[0]
	byLauncher := times[2] - times[0]
	return row{
		work:     "Time added to a start on Wine, against a bare Go wrapper",
		baseline: milliseconds(byWrapper),
		ours:     milliseconds(byLauncher),
		figure:   fmt.Sprintf("%.2f times as much", ratio(byLauncher, byWrapper)),
		target:   fmt.Sprintf("at most %v times", target),
		met:      ratio(byLauncher, byWrapper) <= target,
	}
}

// againstScript measures in batches, to show how far the figure varies.
func againstScript(direct, script, launcher contender) row {
	var byScript, byLauncher []time.Duration
	var ratios []float64
	for batch := range 5 {
		times := medians(9, direct, script, launcher)
		byScript = append(byScript, times[1]-times[0])
		byLauncher = append(byLauncher, times[2]-times[0])
		ratios = append(ratios, ratio(byScript[batch], byLauncher[batch]))
	}
	return row{
		work:     "The same, against a PowerShell script",
		baseline: milliseconds(median(byScript)),
		ours:     milliseconds(median(byLauncher)),
		figure:   fmt.Sprintf("%.1f to %.1f times less", slices.Min(ratios), slices.Max(ratios)),
	}
}

func measureUpload(t *testing.T) []row {
	g := lab.NewWindows(t).Serve(t)
	requests := func(provisioner, settings string) int {
		before := g.Requests(t)
		block := fmt.Sprintf("provisioner %q {\n%s\n}", provisioner, settings)
		lab.Installed(t).Run(t, "packer", "build", lab.Template(t, g.PackerSource(), block))
		return g.Requests(t) - before
	}
	// Every build first connects and waits for WinRM, so those requests are subtracted from each count.
	connecting := requests("shell-local", `inline = ["true"]`)
	upload := fmt.Sprintf("source = %q\ndestination = %q", lab.Repo("bin/kubeletsvc-agent.exe"), "C:/lab/uploaded.exe")
	baseline := requests("file", upload) - connecting
	require.FileExists(t, g.Path("/lab/uploaded.exe"))

	var rows []row
	for _, way := range []struct {
		name, settings string
		target         float64
	}{
		{name: "by default", target: 2},
		{name: "streaming", settings: "winrm_use_ssl = false\nwinrm_use_ntlm = false", target: 20},
	} {
		ours := requests("kubelet", "verify_method = \"static\"\n"+way.settings) - connecting
		require.True(t, lab.Result(t, g, "remove").Changed)
		fewer := float64(baseline) / float64(ours)
		rows = append(rows, row{
			work:     "WinRM requests, " + way.name,
			baseline: fmt.Sprint(baseline),
			ours:     fmt.Sprint(ours),
			figure:   fmt.Sprintf("%.1f times", fewer),
			target:   fmt.Sprint(way.target, " times"),
			met:      fewer >= way.target,
		})
	}
	return rows
}

func measureSize(t *testing.T) []row {
	var rows []row
	for _, form := range []struct {
		name, pattern string
		limitMB       float64
	}{
		{"Largest build of the agent", "ansible-module/collection/plugins/binaries/kubeletsvc_*", 9},
		{"The same, compressed", "provisioner/payload/builds/*.gz", 3.3},
	} {
		builds, _ := filepath.Glob(lab.Repo(form.pattern))
		require.Len(t, builds, 3)
		var largestMB float64
		for _, build := range builds {
			largestMB = max(largestMB, float64(len(lab.Get(t, build)))/1e6)
		}
		rows = append(rows, row{
			work:   form.name,
			ours:   fmt.Sprintf("%.2f MB", largestMB),
			target: fmt.Sprintf("under %v MB", form.limitMB),
			met:    largestMB < form.limitMB,
		})
	}
	return rows
}

func measureStatic(t *testing.T) []row {
	g := lab.NewLinux(t, "systemd")
	inGuest := func(command ...string) contender {
		return func() time.Duration { return timed(func() { lab.Run(t, g.Enter(command...)...).OK(t) }) }
	}
	var contenders []contender
	for _, count := range []int{1, 100, 1000} {
		root := writeLargeTree(t, g, count)
		contenders = append(contenders,
			inGuest("systemd-analyze", "verify", "--man=no", "--root", root, "kubelet.service"),
			inGuest(lab.Program, "verify", "--root", root))
	}
	times := medians(15, contenders...)
	growth := ratio(times[5], times[3])
	return []row{
		fasterRow("Static verify, 1 drop-in and flag", times[0], times[1], 1),
		fasterRow("Static verify, 100 of each", times[2], times[3], 1),
		fasterRow("Static verify, 1,000 of each", times[4], times[5], 1),
		{
			work:   "Growth from 100 to 1,000",
			figure: fmt.Sprintf("%.1f times", growth),
			target: "at most 10 times",
			met:    growth <= 10,
		},
	}
}

// writeLargeTree writes an image with Debian's units and with count drop-ins and flags, and returns its root.
func writeLargeTree(t *testing.T, g *lab.Linux, count int) string {
	root := fmt.Sprint("/lab/tree", count)
	g.Shell(t, "mkdir -p "+root+"/usr/lib/systemd; cp -a /usr/lib/systemd/system "+root+"/usr/lib/systemd").OK(t)
	tree := testkit.Tree{"/usr/bin/kubelet": testkit.Program, unitFile: shortestWiredUnit}
	var args []string
	for i := range count {
		tree[fmt.Sprintf("%s.d/%04d.conf", unitFile, i)] = fmt.Sprintf("[Service]\nEnvironment=V%d=x\n", i)
		args = append(args, fmt.Sprintf("--node-labels=k%d=v", i))
	}
	tree[flagsFile] = string(flags.Format(args...))
	tree.Write(t, g.Path(root))
	return root
}

// measureTemplates uses the guest's own image, which has the real kubelet and all of Debian's units.
func measureTemplates(t *testing.T) []row {
	g := lab.NewLinux(t, "systemd")
	requireWired(t, lab.Result(t, g, "install", "--verify-method=static"), report.Static)
	var contenders []contender
	for _, count := range []int{100, 1000} {
		file := fmt.Sprint("/lab/pools", count)
		write(t, g, file, manyPools(count))
		command := g.Enter(lab.Program, "verify", "--verify-method=static", "--kubeadm-config", file)
		contenders = append(contenders, func() time.Duration { return timed(func() { lab.Run(t, command...).OK(t) }) })
	}
	times := medians(3, contenders...)
	growth := ratio(times[1], times[0])
	return []row{
		{
			work: "100 templates on one image", ours: milliseconds(times[0]),
			target: "under 1 s", met: times[0] < time.Second,
		},
		{
			work:   "1,000 templates",
			ours:   milliseconds(times[1]),
			figure: fmt.Sprintf("%.1f times as long", growth),
			target: "at most 10 times",
			met:    growth <= 10,
		},
	}
}
