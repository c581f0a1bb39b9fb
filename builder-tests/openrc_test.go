package buildertests

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/kubeletsvc/packer-plugin-kubelet/builder-tests/lab"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/base/testkit"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/finding"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/kubelet/flags"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/report"
)

func TestOthersOpenRCScripts(t *testing.T) {
	t.Parallel()
	g := lab.NewLinux(t, "openrc")
	const header = "#!/sbin/openrc-run\nsupervisor=supervise-daemon\ncommand=/usr/bin/kubelet\n"
	write(t, g, "/etc/init.d/kubelet", header+"command_args=\"--max-pods=30\"\n")
	for _, method := range []string{"static", "live"} {
		result := lab.Result(t, g, "verify", "--verify-method", method)
		assert.Equal(t, 4, requireFinding(t, result, finding.FlagsLost.Code).Line)
	}

	const sourcing = "[ -e " + flagsFile + " ] && . " + flagsFile + "\n"
	write(t, g, "/etc/init.d/kubelet", header+sourcing+"command_args=\"--max-pods=30 $KUBELET_KUBEADM_ARGS\"\n")
	for _, method := range []string{"static", "live"} {
		result := lab.Result(t, g, "verify", "--verify-method", method)
		assert.Equal(t, report.NotWired, result.Verdict)
		assert.Contains(t, requireFinding(t, result, finding.ValuesMangled.Code).Message, "with: a backslash path, <, $.")
	}

	assert.Equal(t, []string{"--max-pods=30"}, install(t, g).DroppedFlags)
}

// These commands start the service for real. A daemon starts in the background, so they wait for its record.
const (
	startWithOpenRC = `rc-service --nodeps kubelet start || true
		for _ in $(seq $patience); do [ -s /lab/argv ] && break; sleep 0.01; done
		rc-service --nodeps kubelet stop || rc-service kubelet zap`
	startWithSystemd = `systemctl daemon-reload; systemctl start kubelet || true`
)

func TestStaticEvaluationAgreesWithRealShells(t *testing.T) {
	forEach(t, sample(andVariants("openrc", "systemd"), "openrc"), func(t *testing.T, guest string) {
		g := lab.NewLinux(t, guest)
		init := managerOf(guest)
		write(t, g, "/usr/bin/kubelet", recordingKubelet(t))
		count := size(24, 400)
		tally := map[string]int{}
		for seed := range count {
			maker := scriptMaker{rand.New(rand.NewPCG(uint64(seed), 1))}
			tree, start := maker.wrapper(), startWithSystemd
			if init == "openrc" {
				tree, start = maker.initScript(), startWithOpenRC
			}
			kubeadms := maker.kubeadmFlags()
			tree[flagsFile] = string(flags.Format(kubeadms...))
			withTree(t, g, tree, func() {
				static := lab.Result(t, g, "verify", "--verify-method=static")
				tally[string(static.Verdict)]++
				if static.Verdict == report.Unknown {
					return
				}
				argv, output := startForReal(t, g, start, static.Kubelet != "")
				if len(argv) > 0 {
					tally["started"]++
				}
				about := fmt.Sprintf("seed %d\n%q\nkubelet got %q\n%s%s", seed, tree, argv, output, static.Text(false))
				assert.Equal(t, argv, static.Argv, about)
				if static.Verdict == report.Wired {
					assert.Empty(t, flags.Missing(kubeadms, argv), about)
				}
			})
		}
		t.Logf("verdicts: %v", tally)
		// A script that sources the flags file mangles $, so few are wired. The comparison of arguments is what counts.
		assert.Greater(t, tally["started"], count/4, "many scripts must start kubelet")
		assert.Less(t, tally["started"], count-tally["unknown"], "some scripts must fail to start it")
		assert.Less(t, tally["unknown"], count/3, "most scripts must be decided")
	})
}

// startForReal returns the arguments of kubelet's first start, or none if it did not start, and what was printed.
func startForReal(t *testing.T, g *lab.Linux, start string, isExpected bool) (argv []string, output string) {
	// Patience is in hundredths of a second. It runs out only if kubelet does not start.
	patience := 15
	if isExpected {
		patience = 1000
	}
	prepare := fmt.Sprintf("exec 2>&1; : > /lab/argv; rm -rf /var/log/made /run/kubelet.pid; patience=%d\n", patience)
	output = g.Shell(t, prepare+start).OK(t)
	first, _, _ := strings.Cut(lab.Get(t, g.Path("/lab/argv")), "\x00ran\x00")
	return strings.Split(strings.TrimSuffix(first, "\x00"), "\x00")[1:], output
}

// scriptMaker draws shell scripts of the kinds that people write, with the mistakes that they make.
type scriptMaker struct{ *rand.Rand }

func (m scriptMaker) pick(choices ...string) string { return choices[m.IntN(len(choices))] }

// rarely returns one of the choices one time in five, and otherwise nothing.
func (m scriptMaker) rarely(choices ...string) string {
	if m.IntN(5) > 0 {
		return ""
	}
	return m.pick(choices...)
}

func (m scriptMaker) kubeadmFlags() []string {
	last := m.pick("--v=2", "--eviction-hard=memory.available<5%", "--provider-id=a$b", "--resolv-conf=")
	return []string{"--node-labels=a=b,c=d", last}
}

func (m scriptMaker) word() string {
	name := m.pick("A", "B", "C")
	return strings.ReplaceAll(m.pick(
		"--v=3", "--max-pods=9", `"--root-dir=/p q"`, `'--cert-dir=$N'`, `--tls-cert-file=a\ b`, `"--a=\"x\\y\""`,
		"$N", "${N}", `"$N"`, "--b=$N", `"--c=${N} --d"`, "${N:---e=1 --f}", `"${N-unset}"`, "${N:+--g=$N}",
		"${N:=--h}", "${N#--}", `"${N%%=*}"`, "--address=[::]",
	), "N", name)
}

func (m scriptMaker) words() string {
	var words []string
	for range m.IntN(3) {
		words = append(words, m.word())
	}
	return strings.Join(words, m.pick(" ", " \\\n  "))
}

func (m scriptMaker) condition() string {
	return m.pick("[ -f /etc/more.env ]", "[ -e /etc/gone ]", `[ -n "$A" ]`, `[ -z "${B:-}" ]`, `test "$C" = --v=3`,
		"! [ -d /etc ]", "[ ! -s /etc/more.env ]", "[ -x /usr/bin/kubelet ]", "true", "false")
}

func (m scriptMaker) statement(depth int) string {
	assignment := m.pick("", "", "export ") + m.pick("A", "B", "C") + "=" + m.word()
	if depth == 0 {
		return assignment
	}
	inner := m.statement(depth - 1)
	return m.pick(
		assignment, assignment, assignment+" # It's a comment.", "unset "+m.pick("A", "B"), ": "+m.word(),
		m.condition()+m.pick(" && ", " || ")+"{ "+inner+"\n}",
		"if "+m.condition()+"; then\n"+inner+"\nelse\n"+assignment+"\nfi",
		`case "$A" in --v=*|"") `+inner+"\n;; *) "+assignment+";; esac",
		"for i in 1 2; do\n"+inner+"\ndone",
		fmt.Sprintf("f%d() {\nlocal C=$1\n%s\n}\nf%[1]d %[3]s", depth, inner, m.word()),
		"("+inner+"\n)", "echo "+m.word()+" >/dev/null",
	)
}

func (m scriptMaker) statements() string {
	var text strings.Builder
	for range m.IntN(4) {
		text.WriteString(m.statement(2) + "\n")
	}
	text.WriteString(m.rarely(". /etc/more.env\n", ". /etc/more.env\n", "source /etc/more.env\n", ". /etc/gone\n"))
	return text.String()
}

func (m scriptMaker) sourceFlags() string {
	return strings.ReplaceAll(m.pick(". F\n", "[ -f F ] && . F\n", "if [ -e F ]; then\n\t. F;\nfi\n", "# . F\n"),
		"F", flagsFile)
}

func (m scriptMaker) wrapper() testkit.Tree {
	passed := m.pick(`"$@"`, `"$@"`, `"$@"`, "$@", `"$*"`, "$KUBELET_KUBEADM_ARGS", `"$KUBELET_KUBEADM_ARGS"`, "$1")
	script := m.pick("#!/bin/sh\n", "#!/bin/sh -e\n", "#!/bin/bash\n", "#!/usr/bin/env bash\n") +
		m.rarely("set -e\n", "set -u\n", "set -a\n", "shift\n", `set -- --v=1 "$@"`+"\n", m.sourceFlags()) +
		m.statements() + m.pick("exec ", "exec ", "", "cd /; eval exec ") + m.pick("/usr/bin/kubelet", "kubelet") +
		" " + passed + " " + m.words() + m.rarely(" 2>&1", " >>/var/log/k.log", " >/var/log/gone/k.log") + "\n"
	return testkit.Tree{
		unitFile: "[Unit]\nStartLimitIntervalSec=0\n[Service]\nType=oneshot\nEnvironmentFile=" + flagsFile + "\n" +
			m.rarely("Environment=A=--v=3\n") + "ExecStart=/opt/start $KUBELET_KUBEADM_ARGS\n",
		"/opt/start":    script,
		"/etc/more.env": m.statement(1) + "\n",
	}
}

// setting draws one of OpenRC's settings, which may keep the service from starting.
func (m scriptMaker) setting() string {
	return m.rarely(
		"output_log=/var/log/k.log\n", "error_log=/var/log/gone/k.log\n", ": ${error_log:=/var/log/$RC_SVCNAME.log}\n",
		"output_log=/var/log/made/k\nstart_pre() {\ncheckpath -d -m 0755 -o root:root /var/log/made\n}\n",
		"start_pre() {\n"+m.statement(1)+"\n}\n", "command_user=root\n", "command_user=nosuch\n",
		"command_user=root:nosuch\n", "directory=/etc\n", "directory=/gone\n", "chroot=/gone\n", "umask=022\n",
		"required_files=/etc/more.env\n", "required_files=/gone\n", "required_dirs='/etc /gone'\n", "D=1\r\n", "\r\n",
	)
}

func (m scriptMaker) initScript() testkit.Tree {
	supervision := m.pick(
		"supervisor=supervise-daemon\nrespawn_delay=5\nrespawn_max=0\n",
		"command_background=yes\npidfile=/run/$RC_SVCNAME.pid\n")
	arguments := m.pick(`"$command_args ${KUBELET_KUBEADM_ARGS} $A"`, `'$KUBELET_KUBEADM_ARGS $B'`,
		`"\$KUBELET_KUBEADM_ARGS $command_args"`, `'$KUBELET_KUBEADM_ARGS "$C"'`, `"$A $B"`)
	return testkit.Tree{
		"/etc/init.d/kubelet": "#!/sbin/openrc-run\n" + supervision + m.sourceFlags() + m.statements() + m.setting() +
			"command=${KUBELET:-/usr/bin/kubelet}\ncommand_args=" + arguments + "\ndepend() {\n\tafter net\n}\n",
		"/etc/conf.d/kubelet": "command_args=" + m.word() + "\n" + m.statements() + m.setting(),
		"/etc/more.env":       m.statement(1) + "\n",
	}
}
