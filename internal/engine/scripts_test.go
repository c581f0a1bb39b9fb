package engine

import (
	"os"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/kubeletsvc/packer-plugin-kubelet/internal/base/testkit"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/kubelet/flags"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/report"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/target"
)

const (
	confD       = "/etc/conf.d/kubelet"
	startScript = "/opt/start"
)

// scriptCase is a piece of shell, the verdict on it, and the place of the finding that explains the verdict.
type scriptCase struct {
	name, text string
	verdict    report.Verdict
	code       report.Code
	at         string
}

func (c scriptCase) check(t *testing.T, result report.Result) {
	t.Helper()
	require.Equal(t, c.verdict, result.Verdict, result.Text(false))
	if c.code != "" {
		assert.Equal(t, c.at, finding(t, result, c.code).Origin().String(), result.Text(false))
	}
}

func TestWrapperScriptsUnderSystemd(t *testing.T) {
	const command = unitFile + ":5"
	unit := strings.Replace(wiredUnit, "/usr/bin/kubelet", startScript, 1)
	for _, c := range []scriptCase{
		{"it passes its arguments", `exec /usr/bin/kubelet "$@"`, report.Wired, "", ""},
		{"it uses the unit's variable", `exec kubelet $KUBELET_KUBEADM_ARGS`, report.Wired, "", ""},
		{"it runs a renamed kubelet", `exec /opt/kubelet.real "$@"`, report.Wired, "", ""},
		{"it drops its arguments", "\nexec kubelet --v=2", report.NotWired, report.FlagsLost, startScript + ":3"},
		{"it joins its arguments", `exec kubelet "$*"`, report.NotWired, report.FlagsLost, startScript + ":2"},
		{
			"it sources a missing file", ". /etc/gone\nexec kubelet",
			report.NotWired, report.ServiceBroken, startScript + ":2",
		},
		{
			"a commented line ends its command", "exec kubelet \\\n  # --v=4 \\\n  $KUBELET_KUBEADM_ARGS",
			report.NotWired, report.FlagsLost, startScript + ":3",
		},
		{
			"a remark ends its command", "exec kubelet \\\n  --v=2 # note \\\n  $KUBELET_KUBEADM_ARGS",
			report.NotWired, report.FlagsLost, startScript + ":3",
		},
		{
			"it misspells the variable", `exec kubelet $KUBELET_KUBEADM_ARG`,
			report.NotWired, report.FlagsLost, startScript + ":2",
		},
		{"it starts nothing", "exit 0", report.NotWired, report.ServiceBroken, startScript + ":2"},
		{
			"it has flags to spare", "A=--v=4\nexec kubelet \"$@\"",
			report.Wired, report.VariableUnused, startScript + ":2",
		},
		{"it asks a program", `exec kubelet "$@" $(hostname)`, report.Unknown, report.WrapperOpaque, command},
		{"it runs itself", `exec /opt/start "$@"`, report.Unknown, report.WrapperOpaque, command},
		{
			"it empties the file", ": >" + flagsFile + "\nexec kubelet \"$@\"",
			report.Unknown, report.WrapperOpaque, command,
		},
		{
			"it acts differently at a join", "[ -f " + target.BootstrapKubeconfig + " ] && set --\nexec kubelet \"$@\"",
			report.Unknown, report.WrapperOpaque, command,
		},
	} {
		t.Run(c.name, func(t *testing.T) {
			script := "#!/bin/sh\n" + c.text
			files := testkit.Tree{unitFile: unit, startScript: script, "/opt/kubelet.real": testkit.Program}
			c.check(t, linuxImage(t, files).verify(nil))
		})
	}
}

func TestOrdinaryWrappersAreDecided(t *testing.T) {
	const (
		all     = " $KUBELET_KUBEADM_ARGS "
		address = "IP=$(hostname -i)\n"
		other   = "IP=$(cat /etc/ip)\n"
	)
	unit := strings.Replace(wiredUnit, "/usr/bin/kubelet", startScript, 1)
	i := linuxImage(t, testkit.Tree{
		unitFile: unit, "/usr/bin/nice": testkit.Program, "/usr/bin/ionice": testkit.Program,
		"/opt/inner": "#!/bin/sh\nshift\nexec kubelet $KUBELET_KUBEADM_ARGS",
	})
	for script, verdict := range map[string]report.Verdict{
		address + "exec kubelet --node-ip=$IP" + all:                             report.Wired,
		address + "exec kubelet --node-ip=$IP $KUBELET_KUBEADM_ARG":              report.NotWired,
		address + "exec kubelet --node-ip $IP" + all:                             report.Unknown,
		address + "exec /opt/inner --node-ip=$IP":                                report.Unknown,
		other + `exec kubelet --node-ip="$IP"` + all:                             report.Wired,
		other + `exec kubelet --node-ip="$IP"`:                                   report.NotWired,
		other + "exec kubelet" + all + "--node-ip=$IP":                           report.Wired,
		other + `exec kubelet "$@" --node-ip=$IP`:                                report.Wired,
		other + "exec kubelet --node-ip=$IP" + all:                               report.Unknown,
		other + "exec kubelet --node-ip=$IP":                                     report.Unknown,
		other + `exec kubelet --config="$IP" --config-dir="$IP" --v="$IP"` + all: report.Wired,
		"exec nice -n -5 kubelet" + all:                                          report.Wired,
		"exec nice -n -5 kubelet":                                                report.NotWired,
		"exec ionice -c2 -n0 nice kubelet" + all:                                 report.Wired,
		"exec ionice -c1 kubelet" + all:                                          report.Unknown,
		"exec nice -n 1x kubelet" + all:                                          report.Unknown,
		"exec nohup kubelet" + all:                                               report.Unknown,
		"set -u\nexec kubelet $KUBEADM_ARGS":                                     report.NotWired,
	} {
		i.write(startScript, "#!/bin/sh\n"+script)
		result := i.verify(nil)
		assert.Equal(t, verdict, result.Verdict, "%s\n%s", script, result.Text(false))
		if verdict == report.Wired {
			assert.Zero(t, result.ExitStatus(), "%s\n%s", script, result.Text(false))
		}
	}
}

func TestAWrapperIsNotBlamedForWhatSystemdMangles(t *testing.T) {
	unit := strings.Replace(wiredUnit, "/usr/bin/kubelet", startScript, 1)
	i := linuxImage(t, testkit.Tree{unitFile: unit, startScript: "#!/bin/sh\nexec kubelet \"$@\""})
	assert.NotContains(t, i.verify(nil).Text(false), report.ValuesMangled)
	i.write(startScript, "#!/bin/sh\nexec kubelet $@")
	assert.Contains(t, finding(t, i.verify(nil), report.ValuesMangled).Message, "with: a quoted space.")
}

func TestAScriptIsDoubtedIfTheUnitChangesWhatItSees(t *testing.T) {
	const command = "ExecStart=\nExecStart=/bin/sh -c '[ -f /etc/late ] && . /etc/late; exec kubelet \"$$@\"' sh " +
		"$KUBELET_KUBEADM_ARGS\n"
	for setting, verdict := range map[string]report.Verdict{
		"Nice=1":                           report.Wired,
		"ExecStartPre=-/bin/sh /etc/late":  report.Unknown,
		"InaccessiblePaths=-/etc/anything": report.Unknown,
	} {
		files := testkit.Tree{unitFile: wiredUnit + command + setting, "/bin/sh": testkit.Program}
		assert.Equal(t, verdict, linuxImage(t, files).verify(nil).Verdict, setting)
	}
}

func TestASmallKubeletBesideALargeOneIsAWrapper(t *testing.T) {
	i := linuxImage(t, testkit.Tree{unitFile: wiredUnit, "/usr/bin/kubelet.real": testkit.Program})
	assert.Equal(t, report.Wired, i.verify(nil).Verdict)
	require.NoError(t, os.Truncate(i.Root+"/usr/bin/kubelet.real", 50<<20))
	assert.Equal(t, report.Unknown, i.verify(nil).Verdict)
}

func TestOthersOpenRCScripts(t *testing.T) {
	const (
		header = "#!/sbin/openrc-run\ncommand=/usr/bin/kubelet\n"
		// The single quotes put the expansion off until OpenRC's eval, which then does not read the values as code.
		careful    = "supervisor=supervise-daemon\n. " + flagsFile + "\ncommand_args='$KUBELET_KUBEADM_ARGS'\n"
		background = ". " + flagsFile + "\ncommand_args='$KUBELET_KUBEADM_ARGS'\ncommand_background=yes\n"
	)
	for _, c := range []scriptCase{
		{
			"it never reads the file", "supervisor=supervise-daemon\ncommand_args=--v=2",
			report.NotWired, report.FlagsLost, ":4",
		},
		{
			"a hook only prints the flags", careful + "command_args=\nstart_pre() { einfo $KUBELET_KUBEADM_ARGS; }",
			report.NotWired, report.FlagsLost, ":4",
		},
		{"it lacks a pidfile", background, report.NotWired, report.ServiceBroken, ":5"},
		{"a hook fails", careful + "start_pre() {\n[ -d /gone ]\n}", report.NotWired, report.ServiceBroken, ":7"},
		{"it has flags to spare", careful + "opts_=--v=4\ncommand_args=", report.NotWired, report.VariableUnused, ":6"},
		{
			"a hook runs a program", careful + "start_pre() {\n/opt/prepare\n}",
			report.Unknown, report.WrapperOpaque, ":7",
		},
		{"it has another supervisor", careful + "supervisor=s6", report.Unknown, report.WrapperOpaque, ":6"},
	} {
		t.Run(c.name, func(t *testing.T) {
			c.at = initScript + c.at
			c.check(t, linuxImage(t, openRC, testkit.Tree{initScript: header + c.text}).verify(nil))
		})
	}
}

func TestConfDUnderOurOwnScript(t *testing.T) {
	const first, second = confD + ":1", confD + ":2"
	i := linuxImage(t, openRC, testkit.Tree{
		"/etc/passwd":         "kube:x:900:900::/:/bin/sh\n",
		"/var/log/earlier":    "",
		"/etc/init.d/network": "#!/sbin/openrc-run\ndepend() {\n\tprovide net\n}\n",
	})
	i.install(nil)
	const broken, opaque = report.ServiceBroken, report.WrapperOpaque
	for _, c := range []scriptCase{
		{"a log in a folder that exists", "error_log=/var/log/k.log", report.Wired, "", ""},
		{"a log in a missing folder", "error_log=/var/log/k8s/k.log", report.NotWired, broken, first},
		{
			"a folder that a hook makes", "output_log=/var/log/k8s/k\nstart_pre() { checkpath -d /var/log/k8s; }",
			report.Wired, "", "",
		},
		{"root", "command_user=root:root", report.Wired, "", ""},
		{"a missing user", "command_user=nosuch", report.NotWired, broken, first},
		{"a missing group", "command_user=kube:nosuch", report.NotWired, broken, first},
		{"another user", "command_user=kube", report.Unknown, opaque, first},
		{"a working folder", "directory=/var/log", report.Wired, "", ""},
		{"a missing working folder", "directory=/gone", report.NotWired, broken, first},
		{"a missing chroot", "chroot=/gone", report.NotWired, broken, first},
		{"a chroot", "chroot=/var", report.Unknown, opaque, first},
		{"required paths", "required_dirs=/var/log\nrequired_files=" + target.ConfigFile, report.Wired, "", ""},
		{"a missing required file", "required_files='/etc/passwd /gone'", report.NotWired, broken, first},
		{"a missing required folder", "required_dirs=/etc/passwd", report.NotWired, broken, first},
		{"a provided service", "rc_need=net", report.Wired, "", ""},
		{"a missing service", "rc_need=nosuch", report.NotWired, broken, first},
		{"CRLF that does no harm", "a=1\r\n", report.Wired, report.FileMisread, first},
		{"CRLF on a last empty line", "a=1\r\n\r\n", report.NotWired, broken, second},
		{"a last test that fails", "a=1\n[ -f /gone ] && . /gone", report.NotWired, broken, second},
		{"a program's output", "export NODE=$(hostname)", report.Wired, "", ""},
		{"a huge variable", "export A=" + strings.Repeat("x", 140_000), report.NotWired, broken, initScript + ":9"},
		{"a setting that we do not model", "capabilities=^cap_chown", report.Unknown, opaque, first},
		{"an option that we do not know", "supervise_daemon_args=--new", report.Unknown, opaque, initScript + ":9"},
		{"usual limits", "rc_ulimit='-n 1048576 -c unlimited'", report.Wired, "", ""},
		{"tight limits", "rc_ulimit='-n 3'", report.Unknown, opaque, first},
	} {
		t.Run(c.name, func(t *testing.T) {
			i.write(confD, c.text)
			c.check(t, i.verify(nil))
		})
	}
}

func TestTheLaunchersCommandLineMustFitTheKernel(t *testing.T) {
	i := linuxImage(t, openRC)
	i.install(nil)
	i.write(flagsFile, string(flags.Format("--v=2")))
	settings, err := i.Files.ReadFile("/etc/kubeletsvc/launcher.json")
	require.NoError(t, err)
	huge := `{"environment": {"A": "` + strings.Repeat("x", 140_000) + `"},`
	i.write("/etc/kubeletsvc/launcher.json", strings.Replace(string(settings), "{", huge, 1))
	result := i.verify(nil)
	assert.Equal(t, report.NotWired, result.Verdict)
	assert.Contains(t, finding(t, result, report.ServiceBroken).Message, "the variable A is over the kernel's limit")
}

func TestDebiansStartStopDaemonCannotWriteALog(t *testing.T) {
	const script = "#!/sbin/openrc-run\ncommand=/usr/bin/kubelet\ncommand_background=yes\npidfile=/run/k.pid\n" +
		"output_log=/etc/k.log\n"
	i := linuxImage(t, openRC, testkit.Tree{initScript: script})
	finding(t, i.verify(nil), report.FlagsLost)
	i.write("/usr/bin/dpkg", testkit.Program)
	assert.Equal(t, initScript+":5", finding(t, i.verify(nil), report.WrapperOpaque).Origin().String())
}
