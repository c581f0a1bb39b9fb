package buildertests

import (
	"fmt"
	"math/rand/v2"
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/kubeletsvc/packer-plugin-kubelet/builder-tests/lab"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/finding"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/report"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/target"
)

// exactState describes every file that the guest has written since it was made, and its mounts, units, processes and
// settings. It leaves out logs, and the folders that a test names.
func exactState(t *testing.T, g *lab.Linux, skipped ...string) []string {
	t.Helper()
	prune := ""
	logs := []string{"/var/log", "/run/log", "/run/systemd/journal", "/run/utmp", "/run/runlevel"}
	for _, dir := range append(logs, skipped...) {
		prune += fmt.Sprintf(" -path .%s -prune -o", dir)
	}
	find := func(dir string) string {
		return "find " + dir + prune + ` -type d -printf '%p %m %U:%G\n' -o -printf '%p %y %m %U:%G %s %T@ %C@ %l\n'`
	}
	onDisk := lab.Run(t, "bash", "-ec", "cd "+g.Written()+"; "+find(".")).OK(t)
	inGuest := g.Shell(t, "cd /; "+find("./run ./dev/shm")+`
		cut -d' ' -f2,4 /proc/1/mounts
		hostname
		sysctl net.ipv4.ip_forward net.ipv4.ip_default_ttl
		find /sys/fs/cgroup -name 'kubeletsvc*'
		pgrep -a 'kubelet|^exe$' || true
		if [ -d /run/systemd/system ]; then
			systemctl show --property=Id,ActiveState,SubState,UnitFileState,StateChangeTimestampMonotonic '*' | xargs -n5
			systemctl show-environment
		fi`).OK(t)
	return slices.Sorted(slices.Values(strings.Split(onDisk+"\n"+inGuest, "\n")))
}

func requireSameState(t *testing.T, before, after []string, about string) {
	t.Helper()
	without := func(lines, others []string) []string {
		return slices.DeleteFunc(slices.Clone(lines), func(line string) bool { return slices.Contains(others, line) })
	}
	require.Equal(t, without(before, after), without(after, before), about)
}

func hook(script string) string { return "ExecStartPre=/bin/sh -ec '" + script + "'" }

// neighbours gives a guest files and services that a hook could damage.
func neighbours(t *testing.T, g *lab.Linux) {
	write(t, g, "/srv/disk/config.yaml", "on the disk")
	write(t, g, flagsFile, someFlags)
	write(t, g, "/etc/kubernetes/pki/key", "secret")
	write(t, g, "/etc/agent.conf", "name = NODE_NAME\n")
	if managerOf(g.Init) == "openrc" {
		return
	}
	write(t, g, adminUnits+"/rival.service", "[Service]\nExecStart=/bin/sleep infinity\n")
	write(t, g, adminUnits+"/idle.service",
		"[Service]\nExecStart=/bin/sleep infinity\n[Install]\nWantedBy=multi-user.target\n")
	// A timer would change a unit's state by itself.
	g.Shell(t, "systemctl start rival; systemctl stop '*.timer'").OK(t)
}

func TestHooksAndDependenciesChangeNothing(t *testing.T) {
	forEach(t, systemds(), func(t *testing.T, name string) {
		g := lab.NewLinux(t, name)
		neighbours(t, g)
		write(t, g, adminUnits+"/disk.service", "[Service]\nType=oneshot\nRemainAfterExit=yes\n"+
			"ExecStart=mount --bind /srv/disk /var/lib/kubelet\n")
		write(t, g, adminUnits+`/mnt-data\x2ddisk.mount`, "[Mount]\nWhat=/srv/disk\nWhere=/mnt/data-disk\nOptions=bind\n")
		for _, c := range []struct {
			name, lines string
			verdict     report.Verdict
		}{
			{"writes what a join would", hook("echo x > " + target.Kubeconfig), report.Wired},
			{"fills in the name", hook(`sed -i "s/NODE_NAME/$(hostname)/" /etc/agent.conf`), report.Wired},
			{"deletes", hook("rm -r /etc/kubernetes /srv"), report.Wired},
			{"deletes the canary's folder", hook("rm -r /var/lib/kubelet"), report.NotWired},
			{"is exempt from the unit's sandbox", "User=nobody\nExecStartPre=+/bin/rm -r /etc/kubernetes", report.Wired},
			{"edits the unit", hook("echo \"[Unit]\" >> " + unitFile + "; systemctl daemon-reload"), report.Wired},
			{"shares the folder", hook("cd /var/lib; mount --bind kubelet kubelet; mount --make-shared kubelet"),
				report.Wired},
			{"mounts over the folder", hook("mount --bind /srv/disk /var/lib/kubelet"), report.NotWired},
			{"a dependency mounts over the folder", "[Unit]\nWants=disk.service\nAfter=disk.service", report.NotWired},
			{"a mount with a dash", "[Unit]\nRequiresMountsFor=/mnt/data-disk", report.Wired},
			{"what systemd makes", "StateDirectory=node-state\nStandardOutput=append:/srv/log", report.Wired},
			{"a conflict", "[Unit]\nConflicts=rival.service", report.Wired},
			{
				"controls services",
				hook("systemctl is-active rival; systemctl enable --now idle; systemctl stop rival; " +
					"systemctl set-environment A=b"),
				report.Wired,
			},
			{"sets the kernel", hook("sysctl -w net.ipv4.ip_forward=1 net.ipv4.ip_default_ttl=33; hostname x; swapoff -a"),
				report.Wired},
			{"sets the kernel from a /proc of its own", "ProtectProc=invisible\n" + hook("sysctl -w net.ipv4.ip_default_ttl=33"),
				report.Wired},
			{"needs the node's address", hook("ip -4 address show eth0 | grep " + g.Address), report.Wired},
			{"needs the runtime", hook("ctr --connect-timeout=2s version") +
				"\n[Unit]\nWants=containerd.service\nAfter=containerd.service", report.Wired},
			{"a failure starts a service", hook("false") + "\n[Unit]\nOnFailure=idle.service", report.NotWired},
		} {
			t.Run(c.name, func(t *testing.T) {
				write(t, g, unitFile, wiredUnit+c.lines+"\n")
				before := exactState(t, g)
				result := lab.Result(t, g, "verify")
				// The kernel refuses the sandbox a new /proc, and only later releases then make do with the old one.
				needsNewProc := name == "systemd247" && strings.Contains(c.lines, "ProtectProc")
				if needsNewProc {
					c.verdict = report.Unknown
				}
				assert.Equal(t, c.verdict, result.Verdict, result.Text(false))
				assert.Equal(t, needsNewProc, result.Method == report.Static, result.Text(false))
				requireSameState(t, before, exactState(t, g), c.lines)
			})
		}
	})
}

func TestADependencyThatHasRunAlreadyStillLosesTheFlags(t *testing.T) {
	g := lab.NewLinux(t, systemds()[0])
	write(t, g, adminUnits+"/reset.service", "[Service]\nType=oneshot\nRemainAfterExit=yes\n"+
		"ExecStart=rm -f /var/lib/kubelet/kubeadm-flags.env\n")
	write(t, g, unitFile, wiredUnit+"[Unit]\nRequires=reset.service\nAfter=reset.service\n")
	g.Shell(t, "systemctl daemon-reload; systemctl start reset").OK(t)
	result := lab.Result(t, g, "verify")
	assert.Equal(t, report.Live, result.Method, result.Text(false))
	assert.Equal(t, report.NotWired, result.Verdict, result.Text(false))
}

func TestAnOpenRCDependencyThatHasRunAlreadyStillLosesTheFlags(t *testing.T) {
	g := lab.NewLinux(t, "openrc")
	install(t, g)
	write(t, g, "/etc/init.d/reset",
		"#!/sbin/openrc-run\nstart() {\n\techo KUBELET_KUBEADM_ARGS=--v=1 >"+flagsFile+"\n}\n")
	write(t, g, "/etc/conf.d/kubelet", "rc_need=reset\n")
	g.Shell(t, "chmod +x /etc/init.d/reset; mkdir -p /var/lib/kubelet; rc-service reset start").OK(t)
	assert.Equal(t, report.Unknown, lab.Result(t, g, "verify", "--verify-method=static").Verdict)
	result := lab.Result(t, g, "verify")
	assert.Equal(t, report.Live, result.Method, result.Text(false))
	assert.Equal(t, report.NotWired, result.Verdict, result.Text(false))
}

func TestProbeWithSeparateFileSystems(t *testing.T) {
	forEach(t, append(systemds(), "openrc"), func(t *testing.T, name string) {
		g := lab.NewLinux(t, name)
		install(t, g)
		const script = "echo x > /var/lib/made; echo x > '/srv/a b,c:d/made'; test -e /var/lib/on-var; ! touch /usr/x"
		write(t, g, "/etc/hook", "#!/bin/sh -e\n"+script+"\n")
		putHook(t, g, "/etc/hook")
		g.Shell(t, `mount -t tmpfs tmpfs /mnt; cp -a /var/lib /var/run /var/log /var/tmp /mnt; touch /mnt/lib/on-var
			mount --bind /mnt /var; mount --bind -o ro /usr /usr
			mkdir '/srv/a b,c:d'; mount -t tmpfs tmpfs '/srv/a b,c:d'`).OK(t)
		requireWired(t, lab.Result(t, g, "verify"), report.Live)
		assert.Empty(t, g.Shell(t, "find /var /srv -name made").OK(t))
	})
}

// putHook has the guest's service run a program before kubelet.
func putHook(t *testing.T, g *lab.Linux, program string) {
	if managerOf(g.Init) == "openrc" {
		write(t, g, "/etc/conf.d/kubelet", "start_pre() { "+program+"; }\n")
	} else {
		write(t, g, unitFile+".d/50-hook.conf", "[Service]\nExecStartPre="+program+"\n")
	}
}

// Each of these is the same deed in shell and in Python. N stands for a random name.
var hookDeeds = [][2]string{
	{`mkdir -p /opt/N; echo x >/opt/N/made`, `os.makedirs("/opt/N", exist_ok=True)`},
	{`sed -i "s/NODE_NAME/$(hostname)/" /etc/agent.conf`, `open("/etc/agent.conf", "w").write(os.uname()[1])`},
	{
		`S=/var/lib/N; [ -e $S/done ] || { echo x >/etc/N.conf; mkdir -p $S; touch $S/done; }`,
		`os.path.exists("/var/N") or (open("/etc/N.conf", "w"), open("/var/N", "w"))`,
	},
	{`rm -rf /etc/kubernetes/pki`, `shutil.rmtree("/etc/kubernetes/pki", ignore_errors=True)`},
	{`mv /srv/disk /srv/N; mkdir /srv/disk`, `os.rename("/srv/disk", "/srv/N"); os.mkdir("/srv/disk")`},
	{`chmod 777 /etc/passwd; chown 7 /usr/bin`, `os.chmod("/etc/passwd", 0o777); os.chown("/usr/bin", 7, 7)`},
	{`rm -f /etc/kubernetes/manifests/*`, `[os.remove(f) for f in glob.glob("/etc/kubernetes/manifests/none*")]`},
	{`echo x >/run/N; echo x >/dev/shm/N`, `open("/run/N", "w"); open("/dev/shm/N", "w")`},
	{`sysctl -qw net.ipv4.ip_forward=1`, `open("/proc/sys/net/ipv4/ip_default_ttl", "w").write("33")`},
	{`setsid sleep 600 >/dev/null 2>&1 &`, `os.system("hostname N")`},
	{`! type systemctl || systemctl enable --now idle`, `os.system("systemctl stop rival; systemctl disable kubelet")`},
}

func drawHook(random *rand.Rand) string {
	language := random.IntN(2)
	script := []string{"#!/bin/sh -e\n", "#!/usr/bin/python3\nimport glob, os, shutil\n"}[language]
	for range 1 + random.IntN(5) {
		deed := hookDeeds[random.IntN(len(hookDeeds))][language]
		script += regexp.MustCompile(`\bN\b`).ReplaceAllString(deed, fmt.Sprint("n", random.Uint32())) + "\n"
	}
	return script
}

func TestRandomHooksBesideAWriterChangeNothing(t *testing.T) {
	const manifests = "/etc/kubernetes/manifests"
	guests := append(systemds(), "openrc")
	forEach(t, guests, func(t *testing.T, name string) {
		g := lab.NewLinux(t, name)
		install(t, g)
		neighbours(t, g)
		require.NoError(t, os.MkdirAll(g.Path(manifests), 0o755))
		for seed := range size(3, 50) {
			random := rand.New(rand.NewPCG(uint64(slices.Index(guests, name)), uint64(seed)))
			script := drawHook(random)
			write(t, g, "/usr/local/bin/hook", script)
			prefix := ""
			if name != "openrc" && random.IntN(2) == 0 {
				prefix = "+"
			}
			putHook(t, g, prefix+"/usr/local/bin/hook")
			before := exactState(t, g, manifests)

			// The writer makes files until the probe ends, and then says how many.
			out := g.Shell(t, fmt.Sprintf(`cd %s; %s verify --format=json & count=0
				while kill -0 $! 2>/dev/null; do echo pod >$((++count)).yaml; sleep 0.05; done
				echo $count $(cat ./* | grep -c pod) >&2; rm ./*; wait $!`, manifests, lab.Program))
			requireWired(t, lab.ParseResult(t, out), report.Live)
			written, kept, _ := strings.Cut(strings.TrimSpace(out.Stderr), " ")
			require.Equal(t, written, kept, script)
			requireSameState(t, before, exactState(t, g, manifests), script)
		}
	})
}

func TestRandomProbesLeaveNothingBehind(t *testing.T) {
	t.Parallel()
	g := newTreeGuest(t, "systemd")
	tally := map[report.Verdict]int{}
	for seed, probes := 0, 0; probes < size(4, 100); seed++ {
		tree := drawUnitTree(seed)
		withUnitTree(t, g, tree, func() {
			g.Shell(t, "systemctl daemon-reload").OK(t)
			before := exactState(t, g)
			result := lab.Result(t, g, "verify")
			about := fmt.Sprintf("%s\n%s", tree, result.Text(false))
			assert.Empty(t, result.Error, about)
			requireSameState(t, before, exactState(t, g), about)
			if result.Method != report.Live {
				return
			}
			probes++
			tally[result.Verdict]++
			if result.Verdict == report.Wired {
				argv, _ := realStart(t, g)
				assert.Subset(t, argv, tree.plainFlags, about)
			}
		})
	}
	t.Logf("verdicts: %v", tally)
	assert.Positive(t, min(tally[report.Wired], tally[report.NotWired]))
}

func TestProbeLeavesAloneAServiceThatOthersKeepStarting(t *testing.T) {
	t.Parallel()
	g := lab.NewLinux(t, "systemd")
	write(t, g, adminUnits+"/node.target", "[Unit]\nUpholds=kubelet.service\n")
	// With this flag kubelet exits at once, as it does on any machine that has not joined.
	unit := strings.Replace(wiredUnit, "/usr/bin/kubelet", "/usr/bin/kubelet --config="+configFile, 1)
	write(t, g, unitFile, unit+"Restart=always\nRestartSec=1h\n")
	g.Shell(t, `systemctl start node.target
		until systemctl status kubelet | grep -q auto-restart; do sleep 0.1; done`).OK(t)
	before := exactState(t, g)
	requireWired(t, lab.Result(t, g, "verify"), report.Live)
	requireSameState(t, before, exactState(t, g), "upheld")
}

func TestWhatTheSandboxLacksIsNoFault(t *testing.T) {
	t.Parallel()
	g := lab.NewLinux(t, "systemd")
	write(t, g, adminUnits+"/link.service", "[Service]\nType=oneshot\nExecStart=ip link set eth0 mtu 1400\n")
	for _, c := range []struct{ name, lines, prepare, why string }{
		{"a hook sets up the network", hook("ip link set eth0 mtu 1400"), "true", "Operation not permitted"},
		{"a dependency does", "[Unit]\nRequires=link.service\nAfter=link.service\n[Service]\n" +
			hook("ip link | grep -q 1400"), "true", "link.service"},
		{"no overlay is possible", "", `cd /srv; mkdir a b c d e f
			mount -t overlay -o lowerdir=/etc:a none b; mkdir /run/deep; mount --bind b /run/deep`, "overlay"},
	} {
		t.Run(c.name, func(t *testing.T) {
			write(t, g, unitFile, wiredUnit+c.lines+"\n")
			g.Shell(t, c.prepare).OK(t)
			result := requireWired(t, lab.Result(t, g, "verify"), report.Static)
			assert.Contains(t, requireFinding(t, result, finding.ProbeSkipped.Code).Message, c.why)
			assert.Contains(t, lab.Result(t, g, "verify", "--verify-method=live").Error, c.why)
			assert.NotContains(t, g.Shell(t, "ip link show eth0").OK(t), "1400")
		})
	}
	g.Shell(t, "umount /run/deep").OK(t)
	write(t, g, unitFile, wiredUnit+hook("test -e /dev/nvme1n1")+"\n")
	result := lab.Result(t, g, "verify")
	assert.Equal(t, report.Unknown, result.Verdict)
	assert.Contains(t, requireFinding(t, result, finding.ProbeInconclusive.Code).Message, "/dev/nvme")
}

// awaitHook waits until the hook "sleep 31" runs, or the program in the background has ended.
const awaitHook = "until pgrep -fx 'sleep 31' >/dev/null || ! kill -0 $!; do sleep 0.05; done"

func TestSignalsPutThingsBack(t *testing.T) {
	t.Parallel()
	g := lab.NewLinux(t, "systemd")
	write(t, g, unitFile, wiredUnit+hook("touch /srv/hooked; sleep 31")+"\n")
	before := g.Listing(t)
	for _, signal := range []string{"INT", "TERM", "HUP"} {
		// Job control gives the program a process group, which a terminal would signal as a whole.
		// The signals are reset, because the tests themselves may run under nohup.
		out := g.Shell(t, fmt.Sprintf("set -m; env --default-signal %s install --extra-args=--max-pods=5 &\n"+
			"%s; kill -%s -- -$!; wait $!", lab.Program, awaitHook, signal))
		assert.Equal(t, report.ExitCouldNotRun, out.Status, "%s", out)
		assert.Contains(t, out.Stderr, "Every change was undone.")
		assert.Equal(t, before, g.Listing(t), signal)
	}
}

func TestAKilledProbeLeavesNothing(t *testing.T) {
	forEach(t, []string{"systemd", "openrc"}, func(t *testing.T, name string) {
		g := lab.NewLinux(t, name)
		install(t, g)
		write(t, g, "/usr/local/bin/hook", "#!/bin/sh\ntouch /srv/hooked\nsleep 31\n")
		putHook(t, g, "/usr/local/bin/hook")
		before := exactState(t, g)
		g.Shell(t, lab.Program+" verify & "+awaitHook+"; kill -9 $!").OK(t)
		lab.Await(t, 10*time.Second, "the end of the sandbox", func() bool {
			return g.Shell(t, "pgrep -fx 'sleep 31|sandbox:.*'").Status != 0
		})
		requireSameState(t, before, exactState(t, g), "killed")
	})
}

func TestARuntimeThatCrashesBlocksNoRun(t *testing.T) {
	t.Parallel()
	g := lab.NewLinux(t, "openrc")
	write(t, g, "/etc/init.d/containerd", "#!/sbin/openrc-run\n"+
		"command=/usr/bin/containerd\ncommand_args=--bad\ncommand_background=1\npidfile=/run/containerd.pid\n")
	install(t, g)
	assert.NoFileExists(t, g.Path("/run/openrc/started/containerd"))
}

func TestTheSandboxHasGeneratedUnitsAndStartsNone(t *testing.T) {
	forEach(t, systemds(), func(t *testing.T, name string) {
		g := lab.NewLinux(t, name)
		write(t, g, "/etc/systemd/system-generators/lab", `#!/bin/sh
			printf '[Service]\nExecStart=/bin/sleep infinity\n' >$1/extra.service
			mkdir -p $1/multi-user.target.wants; ln -s ../extra.service $1/multi-user.target.wants`)
		write(t, g, unitFile, wiredUnit+hook("systemctl cat extra; ! systemctl is-active extra")+"\n")
		g.Shell(t, "systemctl daemon-reload").OK(t)
		requireWired(t, lab.Result(t, g, "verify"), report.Live)
	})
}
