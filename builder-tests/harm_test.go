package buildertests

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/kubeletsvc/packer-plugin-kubelet/builder-tests/lab"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/finding"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/report"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/target"
)

// exactState adds to a guest's Listing the owners, times and contents in kubelet's folders, and every mount.
func exactState(t *testing.T, g *lab.Linux) []string {
	const script = `
		places="/var/lib/kubelet* /etc/kubernetes /var/log/kubelet /opt/node /etc/default/kubelet /run/late.env /mnt"
		find $places -type f -printf '%p %m %U:%G %T@ ' -exec cksum {} \; -o -printf '%p %y %m %U:%G %l\n' 2>/dev/null | sort
		cut -d' ' -f2 /proc/1/mounts | grep -v '^/run/credentials' | sort`
	return append(g.Listing(t), strings.Split(g.Shell(t, script).OK(t), "\n")...)
}

func TestProbeUndoesWhatHooksAndDependenciesDo(t *testing.T) {
	t.Parallel()
	g := lab.NewLinux(t, "systemd")
	write(t, g, "/lab/disk/config.yaml", "on the disk")
	write(t, g, flagsFile, someFlags)
	write(t, g, "/etc/kubernetes/pki/key", "secret")
	write(t, g, "/var/log/kubelet/old.log", "old")
	write(t, g, "/opt/node/seed", "seed")
	write(t, g, "/opt/node/linked", "linked")
	g.Shell(t, "touch -d yesterday /opt/node/seed; ln -s /opt/node/linked /etc/kubernetes/link").OK(t)
	write(t, g, adminUnits+"/rival.service", "[Service]\nExecStart=/bin/sleep infinity\n")
	write(t, g, adminUnits+"/needs-rival.service", "[Unit]\nRequires=rival.service\n"+
		"[Service]\nExecStart=/bin/sleep infinity\n")
	write(t, g, adminUnits+"/idle.service", "[Service]\nExecStart=/bin/sleep infinity\n")
	write(t, g, adminUnits+"/disk.service", "[Service]\nType=oneshot\nRemainAfterExit=yes\n"+
		"ExecStart=mount --bind /lab/disk /var/lib/kubelet\nExecStop=umount /var/lib/kubelet\n")
	write(t, g, adminUnits+`/mnt-data\x2ddisk.mount`, "[Mount]\nWhat=/lab/disk\nWhere=/mnt/data-disk\nOptions=bind\n")
	g.Shell(t, "chown 7:8 /etc/kubernetes/pki/key; chmod 640 /etc/kubernetes/pki/key; systemctl start needs-rival").OK(t)

	hook := func(script string) string { return "ExecStartPre=/bin/sh -ec '" + script + "'" }
	for _, c := range []struct {
		name, lines string
		verdict     report.Verdict
	}{
		{"writes", hook("mkdir /var/lib/kubelet/conf.d; echo x > /var/lib/kubelet/conf.d/size.conf"), report.Wired},
		{
			"writes what a join would",
			hook("echo x > " + target.CACertificate + "; echo x > " + target.Kubeconfig),
			report.Wired,
		},
		{
			"changes",
			hook("cd /etc/kubernetes; echo x >> pki/key; chmod 777 pki; echo x >> /var/log/kubelet/old.log"),
			report.Wired,
		},
		{"deletes", hook("rm -r /etc/kubernetes /var/log/kubelet"), report.Wired},
		{"deletes the canary's folder", hook("rm -r /var/lib/kubelet"), report.NotWired},
		{"changes kinds", hook("cd /etc/kubernetes; rm -r pki; ln -s /tmp pki; mkfifo fifo"), report.Wired},
		{"moves a file in, once", hook("if true; then mv /opt/node/seed /etc/kubernetes/; touch /opt/node/done; fi"),
			report.Wired},
		{"writes through a link", hook("cd /etc/kubernetes; echo x >> link"), report.Wired},
		{"moves the folder away", hook("mv /etc/kubernetes /opt/node/disk; ln -s /opt/node/disk /etc/kubernetes"),
			report.Wired},
		{"edits the unit", hook("echo \"[Unit]\" >> " + unitFile), report.Wired},
		{"binds the folder onto itself", hook("mount --bind /var/lib/kubelet /var/lib/kubelet"), report.Wired},
		{"mounts over the folder", hook("mount --bind /lab/disk /var/lib/kubelet"), report.NotWired},
		{"a dependency mounts over the folder", "[Unit]\nWants=disk.service\nAfter=disk.service", report.NotWired},
		{"a mount with a dash", "[Unit]\nRequiresMountsFor=/mnt/data-disk", report.Wired},
		{"folders that systemd makes", "StateDirectory=node-state\nLogsDirectory=node/logs", report.Wired},
		{"a conflict", "[Unit]\nConflicts=rival.service", report.Wired},
		{"starts and stops services", hook("systemctl start idle; systemctl stop rival.service"), report.Wired},
		{"a failure starts a service", hook("false") + "\n[Unit]\nOnFailure=idle.service", report.NotWired},
	} {
		t.Run(c.name, func(t *testing.T) {
			write(t, g, unitFile, wiredUnit+c.lines+"\n")
			before := exactState(t, g)
			result := lab.Result(t, g, "verify", "--verify-method=live")
			assert.Equal(t, c.verdict, result.Verdict, result.Text(false))
			assert.Equal(t, before, exactState(t, g))
		})
	}
	assert.Equal(t, "on the disk", g.Shell(t, "cat /lab/disk/*").OK(t))

	// This hook's text does not show where the file comes from, so the probe cannot put it back there.
	write(t, g, unitFile, wiredUnit+hook("cd /opt/node; mv seed /etc/kubernetes/")+"\n")
	assert.Equal(t, "/etc/kubernetes/seed", requireFinding(t, lab.Result(t, g, "verify"), finding.FileKept.Code).File)
	assert.Equal(t, "seed", g.Shell(t, "tar -xOPf /var/lib/kubeletsvc/undone-by-probe.tar").OK(t))
}

func TestRandomProbesLeaveNothingBehind(t *testing.T) {
	t.Parallel()
	g := newTreeGuest(t, "systemd")
	tally := map[report.Verdict]int{}
	for seed, probes := 0, 0; probes < size(6, 200); seed++ {
		tree := drawUnitTree(seed)
		withUnitTree(t, g, tree, func() {
			g.Shell(t, "systemctl daemon-reload").OK(t)
			before := exactState(t, g)
			result := lab.Result(t, g, "verify")
			about := fmt.Sprintf("%s\n%s", tree, result.Text(false))
			assert.Empty(t, result.Error, about)
			assert.Equal(t, before, exactState(t, g), about)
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

func TestAutoIsStaticWhereAProbeIsUnsafe(t *testing.T) {
	t.Parallel()
	g := lab.NewLinux(t, "systemd")
	write(t, g, adminUnits+"/node.target", "[Unit]\nUpholds=kubelet.service\n")
	write(t, g, adminUnits+"/kubelet.path", "[Path]\nPathExists="+flagsFile+"\n")
	for _, c := range []struct{ name, lines, begin, end, why string }{
		{
			"upheld", "Restart=always\nRestartSec=1h",
			"systemctl start node.target", "systemctl stop node.target kubelet", "node.target",
		},
		{"watched", "", "systemctl start kubelet.path", "systemctl stop kubelet.path", "kubelet.path"},
		{"reboots on failure", "[Unit]\nFailureAction=reboot", "true", "true", "FailureAction=reboot"},
		{"too much to back up", "", "truncate -s 1G /var/log/kubelet", "rm /var/log/kubelet", "256 MiB"},
	} {
		t.Run(c.name, func(t *testing.T) {
			// With this flag kubelet exits at once, as it does on any machine that has not joined.
			unit := strings.Replace(wiredUnit, "/usr/bin/kubelet", "/usr/bin/kubelet --config="+configFile, 1)
			write(t, g, unitFile, unit+c.lines+"\n")
			g.Shell(t, "systemctl daemon-reload; "+c.begin).OK(t)
			result := requireWired(t, lab.Result(t, g, "verify"), report.Static)
			assert.Contains(t, requireFinding(t, result, finding.ProbeSkipped.Code).Message, c.why)
			assert.Contains(t, lab.Result(t, g, "verify", "--verify-method=live").Error, c.why)
			g.Shell(t, c.end).OK(t)
		})
	}
}

func TestSignalsPutThingsBack(t *testing.T) {
	t.Parallel()
	g := lab.NewLinux(t, "systemd")
	write(t, g, unitFile, wiredUnit+"ExecStartPre=/bin/sh -c 'touch /var/lib/kubelet/hooked; sleep 30'\n")
	before := exactState(t, g)
	for _, signal := range []string{"INT", "TERM", "HUP"} {
		// Job control gives the program a process group, which a terminal would signal as a whole.
		// The signals are reset, because the tests themselves may run under nohup.
		out := g.Shell(t, fmt.Sprintf(`set -m; env --default-signal %s install --extra-args=--max-pods=5 &
			until [ -e /var/lib/kubelet/hooked ] || ! kill -0 $!; do sleep 0.05; done
			kill -%s -- -$!; wait $!`, lab.Program, signal))
		assert.Equal(t, report.ExitCouldNotRun, out.Status, "%s", out)
		assert.Contains(t, out.Stderr, "Every change was undone.")
		assert.Equal(t, before, exactState(t, g), signal)
	}
}

func TestKilledProbeLeavesNewerWorkAndSaysSo(t *testing.T) {
	t.Parallel()
	g := lab.NewLinux(t, "systemd")
	write(t, g, flagsFile, someFlags)
	write(t, g, unitFile, wiredUnit+"ExecStartPre=/bin/sh -c 'touch /lab/hooked; sleep 30'\n")
	g.Shell(t, lab.Program+" verify & until [ -e /lab/hooked ]; do sleep 0.05; done; kill -9 $!").OK(t)
	write(t, g, "/etc/kubernetes/mine", "newer work")
	write(t, g, "/lab/disk/config.yaml", "on the disk")
	g.Shell(t, "mount --bind /lab/disk /var/lib/kubelet").OK(t)

	hidden := requireFinding(t, lab.Result(t, g, "verify"), finding.RunInterrupted.Code)
	assert.Regexp(t, `(?s)Left over.*kubeadm-flags.env: .* the one at /var/lib/kubelet`, hidden.Message)
	assert.Contains(t, lab.Result(t, g, "install").Error, "rm /var/lib/kubeletsvc/journal.json")

	g.Shell(t, "umount /var/lib/kubelet").OK(t)
	recovered := lab.Result(t, g, "verify", "--verify-method=static")
	assert.Equal(t, finding.Warning, requireFinding(t, recovered, finding.RunInterrupted.Code).Severity)
	assert.Equal(t, someFlags, lab.Get(t, g.Path(flagsFile)))
	assert.Equal(t, "newer work", lab.Get(t, g.Path("/etc/kubernetes/mine")))
	assert.Equal(t, "on the disk", g.Shell(t, "cat /lab/disk/*").OK(t))
}

func TestOpenRCsTroublesBlockNoRun(t *testing.T) {
	t.Parallel()
	g := lab.NewLinux(t, "openrc")
	write(t, g, "/etc/init.d/containerd", "#!/sbin/openrc-run\n"+
		"command=/usr/bin/containerd\ncommand_args=--bad\ncommand_background=1\npidfile=/run/containerd.pid\n")
	install(t, g)
	assert.NoFileExists(t, g.Path("/run/openrc/started/containerd"), "a runtime that crashed")

	// The killed probe's start is still under way, and holds the service's lock.
	write(t, g, "/etc/conf.d/kubelet", "start_pre() { touch /lab/hooked; sleep 2; }\n")
	before := g.Listing(t)
	g.Shell(t, lab.Program+" verify & until [ -e /lab/hooked ]; do sleep 0.05; done; kill -9 $!").OK(t)
	next := lab.Result(t, g, "verify", "--verify-method=static")
	require.Equal(t, finding.Warning, requireFinding(t, next, finding.RunInterrupted.Code).Severity, next.Text(false))
	assert.Equal(t, before, g.Listing(t))
}
