//go:build bench

package buildertests

import (
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/kubeletsvc/packer-plugin-kubelet/builder-tests/lab"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/flags"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/testkit"
)

// table is what make bench prints. A missed target is a row, not a failure.
type table []string

func (tb *table) row(work, baseline, ours, figure, target string, met bool) {
	*tb = append(*tb, fmt.Sprintf("| %s | %s | %s | %s | %s | %s |", work, baseline, ours, figure, target, map[bool]string{true: "yes", false: "no"}[met]))
}

func (tb *table) faster(work string, baseline, ours time.Duration, target float64) {
	ratio := float64(baseline) / float64(ours)
	goal := fmt.Sprint(target, " times")
	if target == 1 {
		goal = "faster"
	}
	tb.row(work, milliseconds(baseline), milliseconds(ours), fmt.Sprintf("%.1f times", ratio), goal, ratio >= target)
}

func milliseconds(d time.Duration) string {
	return fmt.Sprint(d.Round(time.Millisecond).Milliseconds(), " ms")
}

// medians takes turns among the contenders, so that the machine's mood hits all alike.
func medians(rounds int, contenders ...func() time.Duration) []time.Duration {
	samples := make([][]time.Duration, len(contenders))
	for range rounds {
		for i, measure := range contenders {
			samples[i] = append(samples[i], measure())
		}
	}
	result := make([]time.Duration, len(contenders))
	for i := range samples {
		slices.Sort(samples[i])
		result[i] = samples[i][rounds/2]
	}
	return result
}

func timed(work func()) time.Duration {
	began := time.Now()
	work()
	return time.Since(began)
}

func TestSpeed(t *testing.T) {
	results := table{"| Work | Baseline | Ours | Figure | Target | Met |", "|---|---|---|---|---|---|"}
	for _, measure := range []func(*testing.T, *table){measureAnsible, measureLauncher, measureUpload, measureSize, measureStatic} {
		t.Run("", func(t *testing.T) { measure(t, &results) })
	}
	fmt.Printf("\n%s\n\n", strings.Join(results, "\n"))
}

const stockTasks = `- ansible.builtin.file: {path: /etc/systemd/system/kubelet.service.d, state: directory, mode: "0755"}
- ansible.builtin.file: {path: /etc/kubernetes/manifests, state: directory, mode: "0755"}
- ansible.builtin.file: {path: /var/lib/kubelet, state: directory, mode: "0755"}
- ansible.builtin.template: {src: %[1]s/unit, dest: /etc/systemd/system/kubelet.service, mode: "0644"}
- ansible.builtin.template: {src: %[1]s/drop-in, dest: /etc/systemd/system/kubelet.service.d/10-kubeadm.conf, mode: "0644"}
- ansible.builtin.template: {src: %[1]s/default, dest: /etc/default/kubelet, mode: "0644"}
- ansible.builtin.systemd: {name: kubelet, enabled: true, daemon_reload: true}`

func measureAnsible(t *testing.T, results *table) {
	stock, ours, templates := lab.NewLinux(t, "systemd"), lab.NewLinux(t, "systemd"), t.TempDir()
	testkit.Tree{"/unit": unwiredUnit, "/default": "KUBELET_EXTRA_ARGS={{ extra | default('') }}\n",
		"/drop-in": lab.Get(t, lab.Repo("examples/demo/image/usr/lib/systemd/system/kubelet.service.d/10-kubeadm.conf"))}.Write(t, templates)
	withPython := stock.AnsibleVars()
	withPython["ansible_python_interpreter"] = "/usr/bin/python3"
	baseline := func() time.Duration {
		return timed(func() { lab.Play(t, withPython, fmt.Sprintf(stockTasks, templates)).OK(t) })
	}
	module := func(method string, fresh bool) func() time.Duration {
		return func() time.Duration {
			if fresh {
				lab.Result(t, ours, "remove")
			}
			return timed(func() {
				lab.Play(t, ours.AnsibleVars(), "- kubeletsvc.node.kubelet_service: verify_method="+method).OK(t)
			})
		}
	}
	freshBaseline := func() time.Duration {
		stock.Shell(t, "rm -rf /etc/systemd/system/{,*/}kubelet.service* /etc/kubernetes /var/lib/kubelet /etc/default/kubelet; systemctl daemon-reload").OK(t)
		return baseline()
	}
	times := medians(7, freshBaseline, baseline, module("static", true), module("static", false), module("live", true))
	results.faster("Ansible: install, static verify", times[0], times[2], 4)
	results.faster("Ansible: no change, static verify", times[1], times[3], 4)
	results.faster("Ansible: install, live probe", times[0], times[4], 2.5)
}

func measureLauncher(t *testing.T, results *table) {
	g := lab.NewWindows(t)
	install(t, g, "--service-manager=nssm")
	write(t, g, "/k/StartKubelet.ps1", splittingScript)
	write(t, g, configFile, "crash")
	write(t, g, flagsFile, string(flags.Format("--v=2")))
	untilKubelet := func(command ...string) func() time.Duration {
		return func() time.Duration {
			began, err := time.Parse(time.RFC3339Nano, g.Ctl(t, append([]string{"time"}, command...)...).OK(t))
			require.NoError(t, err)
			all := starts(t, g)
			return all[len(all)-1].At.Sub(began)
		}
	}
	times := medians(15, untilKubelet(`C:\k\kubelet.exe`), untilKubelet(lab.PowerShell(), "-NoProfile", `C:\k\StartKubelet.ps1`),
		untilKubelet(`C:\k\kubeletsvc.exe`, "launch", `C:\k\kubeletsvc.json`))
	results.faster("Time added to a start, on Wine", times[1]-times[0], times[2]-times[0], 12)

	install(t, g)
	kubeadm(t, g, "", "--v=2")
	time.Sleep(3 * time.Second)
	megabytes := float64(launcherFootprint(t, g).ResidentKB) * 1024 / 1e6
	results.row("Launcher's resident memory, Wine's own included", "", fmt.Sprintf("%.1f MB", megabytes), "", "under 20 MB", megabytes < 20)
}

func measureUpload(t *testing.T, results *table) {
	g := lab.NewWindows(t).Serve(t)
	requests := func(provisioner string) int {
		before := g.Requests(t)
		lab.Installed(t).Run(t, "packer", "build", lab.Template(t, g.PackerSource(), provisioner))
		return g.Requests(t) - before
	}
	// The build by itself connects and waits for WinRM, and that counts for nobody.
	connecting := requests("provisioner \"shell-local\" {\ninline = [\"true\"]\n}")
	baseline := requests(fmt.Sprintf("provisioner \"file\" {\nsource = %q\ndestination = \"C:/lab/uploaded.exe\"\n}", lab.Repo("bin/kubeletsvc.exe"))) - connecting
	require.FileExists(t, g.Path("/lab/uploaded.exe"))
	for i, settings := range []string{"", "winrm_use_ssl = false\nwinrm_use_ntlm = false"} {
		ours := requests("provisioner \"kubelet\" {\nverify_method = \"static\"\n"+settings+"\n}") - connecting
		require.True(t, lab.Result(t, g, "remove").Changed)
		ratio, target := float64(baseline)/float64(ours), []float64{2, 20}[i]
		results.row("WinRM requests, "+[]string{"by default", "streaming"}[i], fmt.Sprint(baseline), fmt.Sprint(ours),
			fmt.Sprintf("%.1f times", ratio), fmt.Sprint(target, " times"), ratio >= target)
	}
}

func measureSize(t *testing.T, results *table) {
	for _, kind := range []struct {
		work, pattern string
		most          float64
	}{{"Largest guest program", "ansible-module/collection/plugins/binaries/kubeletsvc_*", 5}, {"The same, compressed", "provisioner/payload/builds/*.gz", 2}} {
		names, _ := filepath.Glob(lab.Repo(kind.pattern))
		require.Len(t, names, 3)
		var largest float64
		for _, name := range names {
			largest = max(largest, float64(len(lab.Get(t, name)))/1e6)
		}
		results.row(kind.work, "", fmt.Sprintf("%.2f MB", largest), "", fmt.Sprint(kind.most, " MB"), largest <= kind.most)
	}
}

func measureStatic(t *testing.T, results *table) {
	g := lab.NewLinux(t, "systemd")
	var contenders []func() time.Duration
	for _, count := range []int{1, 100, 1000} {
		root := fmt.Sprint("/lab/tree", count)
		g.Shell(t, "mkdir -p "+root+"/usr/lib/systemd; cp -a /usr/lib/systemd/system "+root+"/usr/lib/systemd").OK(t)
		tree, args := testkit.Tree{"/usr/bin/kubelet": testkit.Program}, []string{}
		for i := range count {
			tree[fmt.Sprintf("%s.d/%04d.conf", unitFile, i)] = fmt.Sprintf("[Service]\nEnvironment=V%d=x\n", i)
			args = append(args, fmt.Sprintf("--node-labels=k%d=v", i))
		}
		tree[flagsFile], tree[unitFile] = string(flags.Format(args...)), "[Service]\nEnvironmentFile="+flagsFile+"\nExecStart=/usr/bin/kubelet $KUBELET_KUBEADM_ARGS\n"
		tree.Write(t, g.Path(root))
		for _, command := range [][]string{{"systemd-analyze", "verify", "--man=no", "--root", root, "kubelet.service"}, {lab.Program, "verify", "--root", root}} {
			contenders = append(contenders, func() time.Duration { return timed(func() { lab.Run(t, g.Enter(command...)...).OK(t) }) })
		}
	}
	times := medians(15, contenders...)
	results.faster("Static verify, 1 drop-in and flag", times[0], times[1], 1)
	results.faster("Static verify, 100 of each", times[2], times[3], 1)
	results.faster("Static verify, 1,000 of each", times[4], times[5], 1)
	growth := float64(times[5]) / float64(times[3])
	results.row("Growth from 100 to 1,000", "", "", fmt.Sprintf("%.1f times", growth), "at most 10 times", growth <= 10)
}
