package engine

import (
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/kubeletsvc/packer-plugin-kubelet/internal/flags"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/guest"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/report"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/testkit"
)

func TestStaticVerdictAndArgvForEveryUnitCase(t *testing.T) {
	for _, c := range testkit.UnitCases(t) {
		result := linuxImage(t, c.Files, testkit.Tree{"/bin/sh": "#!"}).verify(nil)
		assert.Equal(t, map[bool]report.Verdict{true: report.Wired, false: report.NotWired}[c.Delivered], result.Verdict, c.Name)
		assert.Equal(t, append([]string{}, c.Argv...), result.WithEmptyLists().Argv, c.Name)
	}
}

func TestTheRightLineIsBlamed(t *testing.T) {
	const etc, packaged = "/etc/systemd/system/kubelet.service.d/", "/usr/lib/systemd/system/kubelet.service"
	blamed := map[string]string{
		"unit-without-drop-in": packaged + ":4", "later-drop-in-replaces-command": dropIn + ":3", "second-command-without-reset": dropIn + ":2",
		"same-name-in-etc-hides-packaged": etc + "10-kubeadm.conf", "drop-in-masked": etc + "10-kubeadm.conf", "unit-masked": unitFile,
		"environment-files-reset": dropIn + ":2", "variable-unset": dropIn + ":2", "default-file-empties-variable": extraFile + ":1",
		"braces-make-one-argument": unitFile + ":3", "file-read-variable-unused": unitFile + ":3", "variable-used-file-unread": unitFile + ":2",
		"misspelt-path": unitFile + ":2", "commented-out": unitFile + ":2", "drop-in-without-section": etc + "10-kubeadm.conf:2",
		"drop-in-wrong-suffix": etc + "10-kubeadm.conf.j2:3", "type-wide-drop-in": "/etc/systemd/system/service.d/90-all.conf:2", "no-expansion-prefix": unitFile + ":3",
	}
	for _, c := range testkit.UnitCases(t) {
		if !c.Delivered && !c.IsWrapper() {
			assert.Equal(t, blamed[c.Name], linuxImage(t, c.Files).verify(nil).Findings[0].Origin().String(), c.Name)
		}
	}
}

func TestStaticPredictsTheSystemdColumn(t *testing.T) {
	for _, c := range testkit.FlagsCases(t) {
		result := linuxImage(t, testkit.Tree{unitFile: wiredUnit, flagsFile: string(c.File)}).verify(nil)
		assert.Equal(t, c.Systemd, result.Argv[1:], c.Name)
		lost := flags.Missing(c.Launcher, c.Systemd)
		if slices.ContainsFunc(lost, flags.IsPlain) {
			assert.Equal(t, report.NotWired, result.Verdict, c.Name)
		}
		if len(lost) > 0 {
			assert.Contains(t, result.Text(false), " flags-file-", c.Name)
		}
	}
}

func TestEachFinding(t *testing.T) {
	const failure, warning = report.Error, report.Warning
	kubeadm := func(args ...string) testkit.Tree { return testkit.Tree{flagsFile: string(flags.Format(args...))} }
	extra := func(args string) testkit.Tree {
		return testkit.Tree{flagsFile: string(flags.Format("--register-with-taints=a:NoSchedule")), extraFile: "KUBELET_EXTRA_ARGS=" + args}
	}
	config := testkit.Tree{guest.ConfigFile: "address: 10.0.0.5\nmaxPods: 50\n", extraFile: "KUBELET_EXTRA_ARGS=--port=1"}
	for _, c := range []struct {
		code     report.Code
		severity report.Severity
		at       string
		files    testkit.Tree
		options  options
	}{
		{report.ServiceMissing, failure, "", testkit.Tree{unitFile: testkit.Link("/gone")}, nil},
		{report.ServiceMasked, failure, unitFile, testkit.Tree{unitFile: ""}, nil},
		{report.ServiceDisabled, warning, unitFile, nil, nil},
		{report.ServiceBroken, failure, dropIn + ":2", testkit.Tree{dropIn: "[Service]\nEnvironmentFile=/gone"}, nil},
		{report.KubeletMissing, failure, unitFile + ":5", testkit.Tree{"/usr/bin/kubelet": "not executable"}, nil},
		{report.NoRestartPolicy, warning, unitFile, testkit.Tree{dropIn: "[Service]\nRestart=no"}, nil},
		{report.RuntimeMissing, failure, dropIn + ":2", testkit.Tree{dropIn: "[Unit]\nRequires=crio.service"}, nil},
		{report.RuntimeMissing, warning, dropIn + ":2", testkit.Tree{dropIn: "[Unit]\nWants=crio.service"}, options{"runtime_service": "crio"}},
		{report.WrapperOpaque, warning, dropIn + ":2", testkit.Tree{dropIn: "[Service]\nExecStartPre=-/opt/fix " + flagsFile}, nil},
		{report.WrapperOpaque, warning, unitFile + ":5", testkit.Tree{"/usr/bin/kubelet": "#!/bin/sh\nexec /opt/kubelet --v=2", "/opt/kubelet": "#!"}, nil},
		{report.FlagsFileMangled, failure, flagsFile + ":1", testkit.Tree{flagsFile: "export " + string(flags.Format("--v=2"))}, nil},
		{report.FlagsFileMangled, warning, flagsFile + ":1", kubeadm(`--root-dir=/a\b`), nil},
		{report.FlagsFileUnreadable, failure, flagsFile, testkit.Tree{flagsFile: `KUBELET_KUBEADM_ARGS="--a='x --v=2"`}, nil},
		{report.ExtraArgsUnread, warning, "/etc/sysconfig/kubelet:1", testkit.Tree{"/etc/sysconfig/kubelet": "KUBELET_EXTRA_ARGS=--v=2"}, nil},
		{report.ExtraArgsMasked, warning, extraFile + ":1", testkit.Tree{dropIn: "[Service]\nEnvironment=KUBELET_EXTRA_ARGS=--v=2", extraFile: "KUBELET_EXTRA_ARGS="}, nil},
		{report.FileMisread, warning, extraFile + ":1", testkit.Tree{extraFile: "\ufeffKUBELET_EXTRA_ARGS=--v=2"}, nil},
		{report.FileMisread, warning, extraFile + ":2", testkit.Tree{extraFile: "\ufeff# fine\nexport KUBELET_EXTRA_ARGS=--v=2"}, nil},
		{report.FileMisread, warning, dropIn, testkit.Tree{dropIn: "\xff\xfe[\x00S\x00"}, nil},
		{report.FileMisread, warning, extraFile, testkit.Tree{extraFile: "\xff\xfeA\x00=\x00"}, nil},
		{report.JoinedFlags, warning, extraFile + ":1", extra("--node-labels=a=b\u00a0--v=2"), nil},
		{report.StrayWord, failure, flagsFile + ":1", kubeadm("--runonce false"), nil},
		{report.EmptyArgument, failure, extraFile + ":1", extra(`--v=2 ""`), nil},
		{report.LiteralQuotes, failure, extraFile + ":1", extra(`--resolv-conf='""'`), nil},
		{report.FlagLacksValue, failure, extraFile + ":1", extra("--node-ip --v=2"), nil},
		{report.FlagRejected, failure, flagsFile + ":1", testkit.Tree{flagsFile: string(flags.Format("--pod-infra-container-image=p")), "/usr/bin/kubelet": kubeletOf("v1.35.0")}, nil},
		{report.FlagRejected, failure, extraFile + ":1", extra("--version"), nil},
		{report.FlagOverridden, failure, extraFile + ":1", extra("--register-with-taints=b:NoSchedule"), nil},
		{report.BakedNodeFlag, warning, extraFile + ":1", extra("--node-ip=10.0.0.1"), nil},
		{report.BakedHostname, warning, extraFile + ":1", extra("--hostname-override=packer"), nil},
		{report.RequiredFlagMissing, failure, unitFile + ":5", kubeadm("--node-labels=a=1"), options{"require_flags": "--node-labels=a=2"}},
		{report.ConfigUnreadable, failure, guest.ConfigFile, testkit.Tree{guest.ConfigFile: "a: ["}, options{"expected_config": "maxPods: 1"}},
		{report.ConfigDrift, failure, guest.ConfigFile + ":2", config, options{"expected_config": "maxPods: 60"}},
		{report.ConfigDrift, failure, dropIn + ":3", testkit.Tree{dropIn: "[Service]\nExecStart=\nExecStart=/usr/bin/kubelet $KUBELET_KUBEADM_ARGS"}, options{"expected_config": "readOnlyPort: 0"}},
		{report.ConfigDrift, warning, "", config, options{"expected_config": "port: 1"}},
		{report.ConfigShadowed, failure, extraFile + ":1", config, options{"expected_config": "port: 2\nmaxPods: 50"}},
	} {
		t.Run(string(c.code), func(t *testing.T) {
			found := finding(t, linuxImage(t, testkit.Tree{unitFile: wiredUnit}, c.files).verify(c.options), c.code)
			assert.Equal(t, c.severity, found.Severity)
			assert.Equal(t, c.at, found.Origin().String())
		})
	}
}

func TestAMisreadFlagsFileIsReportedOnce(t *testing.T) {
	for _, content := range []string{"export KUBELET_KUBEADM_ARGS=--v=2", "\xff\xfeA\x00=\x00"} {
		result := linuxImage(t, testkit.Tree{unitFile: wiredUnit, flagsFile: content}).verify(nil)
		assert.Contains(t, result.Text(false), flagsFile)
		assert.NotContains(t, result.Text(false), string(report.FileMisread))
	}
}

func TestASoundImageHasNoFindings(t *testing.T) {
	result := linuxImage(t, testkit.Tree{
		unitFile: wiredUnit, "/etc/systemd/system/multi-user.target.wants/kubelet.service": testkit.Link(unitFile),
		flagsFile:        string(flags.Format("--pod-infra-container-image=p", "--hostname-override=n1", "--node-labels=a=1,b=2", "--v=2")),
		dropIn:           "[Service]\nEnvironment=KUBELET_EXTRA_ARGS=--node-labels=c=3",
		guest.ConfigFile: "address: 10.0.0.5\nsyncFrequency: 60s\n",
	}).verify(options{"require_flags": "v --node-labels=b=2", "expected_config": "{syncFrequency: 1m, logging: {verbosity: 2}, evictionHard: {nodefs.available: 10%}}"})
	assert.Empty(t, result.Findings)
	require.Len(t, result.Drift, 1)
	assert.True(t, result.Drift[0].NodeSpecific)
	assert.Equal(t, report.Argument{Value: "--node-labels=c=3", File: dropIn, Line: 2}, result.Arguments[5])
}

func TestNoGuessIsWired(t *testing.T) {
	service := func(line string) testkit.Tree { return testkit.Tree{dropIn: "[Service]\n" + line, "/bin/sh": "#!"} }
	for _, files := range []testkit.Tree{
		{"/usr/bin/kubelet": "#!/bin/sh\nD=/opt/k; $D/kubelet --v=2"},
		{"/usr/bin/kubelet": "#!/bin/sh\nexec \"$(dirname \"$0\")/real\" --v=2"},
		{"/usr/bin/kubelet": "#!/bin/sh\nif true; then /opt/agent --v=2; fi"},
		{"/usr/bin/kubelet": "#!/bin/sh\n[ \"$1\" = --version ] || $REAL --v=2"},
		{dropIn: "[Unit]\nConditionKernelCommandLine=nope"},
		service("ExecCondition=/bin/sh -c false"),
		service("WorkingDirectory=/nope"),
		service(`ExecStartPre=/bin/sh -c "rm /var/lib/kubelet/*.env"`),
		service("ExecStartPre=/bin/sh -c 'mount --bind /mnt /var/lib/kubelet/'"),
		service("BindReadOnlyPaths=/etc/hosts /opt/other:/usr/bin/kubelet\nBindReadOnlyPaths=/etc/passwd"),
		service("ExecStartPre=/bin/sh -c 'cd /var/lib/kubelet && rm -f *.env'"),
		service("ExecStartPre=-/bin/mount --bind /data /var/lib"),
		{dropIn: "[Service]\nProtectHome=yes\nExecStart=\nExecStart=/home/k/kubelet $KUBELET_KUBEADM_ARGS", "/home/k/kubelet": testkit.Program},
		{unitFile + ".wants/tidy.service": testkit.Link("../tidy.service"), "/etc/systemd/system/tidy.service": "[Service]\nExecStart=/bin/rm " + flagsFile},
		service("TemporaryFileSystem=/usr:ro"),
		service("ExecSearchPath=/opt\nExecStart=\nExecStart=kubelet $KUBELET_KUBEADM_ARGS"),
		{dropIn: "[Unit]\nConditionPathExists=" + guest.Kubeconfig},
		{dropIn: "[Unit]\nConditionPathExists=" + guest.BootstrapKubeconfig, guest.Kubeconfig: ""},
		{dropIn: "[Unit]\nWants=tidy.service", "/etc/systemd/system/tidy.service": "[Service]\nExecStart=/bin/rm " + flagsFile},
		service("ExecStart=\nExecStart=/usr/bin/kubelet --node-ip $KUBELET_KUBEADM_ARGS"),
		service("ExecStart=\nExecStart=/usr/bin/kubelet -- $KUBELET_KUBEADM_ARGS"),
	} {
		assert.NotEqual(t, report.Wired, linuxImage(t, testkit.Tree{unitFile: wiredUnit}, files).verify(nil).Verdict, files)
	}

	for _, files := range []testkit.Tree{
		service("ExecStartPre=/bin/sh -c 'mkdir -p /var/lib/kubelet; mount --bind /var/lib/kubelet /var/lib/kubelet; mount --make-shared /var/lib/kubelet'"),
		service("ExecStartPre=/bin/sh -c 'mount -o remount,exec /var/lib/kubelet; find /var/lib/kubelet -name cpu_manager_state -delete'"),
		service("BindPaths=/opt:/usr/bin\nBindPaths=\nBindPaths=/usr/lib:/usr/bin/kube /:/rootfs /usr"),
		service("NoExecPaths=/\nExecPaths=/usr"),
		{dropIn: "[Unit]\nWants=show.service", "/etc/systemd/system/show.service": "[Unit]\nAfter=kubelet.service\n[Service]\nExecStart=/bin/cat " + flagsFile},
		{"/usr/bin/kubelet": "\x7fELF\x00kubelet\x00", "/usr/bin/kubelet.real": "#!", "/opt/bin/kubelet": "#!"},
		{dropIn: "[Unit]\nConditionPathExists=|" + guest.Kubeconfig + "\nConditionPathExists=|" + guest.BootstrapKubeconfig},
	} {
		assert.Equal(t, report.Wired, linuxImage(t, testkit.Tree{unitFile: wiredUnit}, files).verify(nil).Verdict, files)
	}

	i := linuxImage(t, openRC)
	i.install(nil)
	for settings, verdict := range map[string]report.Verdict{
		". " + flagsFile + "\ncommand_args=\"$KUBELET_KUBEADM_ARGS\"\nexport A=$B":                   report.Wired,
		"a=\"--x=$(hostname) \\\n --y\" # it's\n[ -f " + flagsFile + " ] && . \"" + flagsFile + "\"": report.Wired,
		"a=$(rm " + flagsFile + ")": report.Unknown, "a=1 exit": report.Unknown, "a=${b#c}; start() { :; }": report.NotWired,
		"if [ -f /x ]; then\na=b": report.Unknown, `a="b`: report.Unknown, `a="${B:?}"`: report.NotWired, `rc_need="crio"`: report.NotWired,
		". /etc/functions.sh": report.NotWired, "export chroot=/jail": report.NotWired, "depend() {\nneed net; }\nstart() {\n:\n}": report.NotWired,
	} {
		i.write("/etc/conf.d/kubelet", settings)
		assert.Equal(t, verdict, i.verify(nil).Verdict, settings)
	}
}

func TestSmallFilesCannotExpandWithoutBound(t *testing.T) {
	multiplying := "[Service]\nEnvironment=X=" + strings.Repeat("x", 100_000) + "\nExecStart=/usr/bin/kubelet " + strings.Repeat("${X}", 100_000)
	assert.Contains(t, linuxImage(t, testkit.Tree{unitFile: multiplying}).verify(nil).Error, "over the limit")

	doubling := "#!/sbin/openrc-run\na=x\n" + strings.Repeat("a=\"$a$a\"\n", 60)
	assert.Equal(t, report.Unknown, linuxImage(t, openRC, testkit.Tree{"/etc/init.d/kubelet": doubling}).verify(nil).Verdict)
}

func TestTodaysFlagsBakedInAreNotWiring(t *testing.T) {
	result := linuxImage(t, testkit.Tree{unitFile: "[Service]\nExecStart=/usr/bin/kubelet --v=2", flagsFile: string(flags.Format("--v=2"))}).verify(nil)
	assert.Equal(t, report.NotWired, result.Verdict)
}
