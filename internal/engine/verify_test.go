package engine

import (
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/kubeletsvc/packer-plugin-kubelet/internal/base/testkit"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/kubelet/flags"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/report"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/target"
)

func TestStaticVerdictAndArgvForEveryUnitCase(t *testing.T) {
	for _, c := range testkit.UnitCases(t) {
		result := linuxImage(t, c.Files, testkit.Tree{"/bin/sh": "#!"}).verify(nil)
		want := report.NotWired
		if c.Delivered {
			want = report.Wired
		}
		assert.Equal(t, want, result.Verdict, c.Name)
		assert.Equal(t, append([]string{}, c.Argv...), result.WithEmptyLists().Argv, c.Name)
	}
}

func TestTheRightLineIsBlamed(t *testing.T) {
	const etc = "/etc/systemd/system/kubelet.service.d/"
	const packaged = "/usr/lib/systemd/system/kubelet.service"
	blamed := map[string]string{
		"unit-without-drop-in":            packaged + ":4",
		"later-drop-in-replaces-command":  dropIn + ":3",
		"second-command-without-reset":    dropIn + ":2",
		"same-name-in-etc-hides-packaged": etc + "10-kubeadm.conf",
		"drop-in-masked":                  etc + "10-kubeadm.conf",
		"unit-masked":                     unitFile,
		"environment-files-reset":         dropIn + ":2",
		"variable-unset":                  dropIn + ":2",
		"default-file-empties-variable":   extraFile + ":1",
		"braces-make-one-argument":        unitFile + ":3",
		"file-read-variable-unused":       unitFile + ":3",
		"variable-used-file-unread":       unitFile + ":2",
		"misspelt-path":                   unitFile + ":2",
		"commented-out":                   unitFile + ":2",
		"drop-in-without-section":         etc + "10-kubeadm.conf:2",
		"drop-in-wrong-suffix":            etc + "10-kubeadm.conf.j2:3",
		"type-wide-drop-in":               "/etc/systemd/system/service.d/90-all.conf:2",
		"no-expansion-prefix":             unitFile + ":3",
	}
	for _, c := range testkit.UnitCases(t) {
		if !c.Delivered && !c.IsWrapper() {
			first := linuxImage(t, c.Files).verify(nil).Findings[0]
			assert.Equal(t, blamed[c.Name], first.Origin().String(), c.Name)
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
	const failure = report.Error
	const warning = report.Warning
	kubeadm := func(args ...string) testkit.Tree { return testkit.Tree{flagsFile: string(flags.Format(args...))} }
	extra := func(args string) testkit.Tree {
		files := kubeadm("--register-with-taints=a:NoSchedule")
		files[extraFile] = "KUBELET_EXTRA_ARGS=" + args
		return files
	}
	config := testkit.Tree{
		target.ConfigFile: configHeader + "address: 10.0.0.5\nmaxPods: 50\n",
		extraFile:         "KUBELET_EXTRA_ARGS=--port=1",
	}
	for name, c := range map[string]struct {
		code     report.Code
		severity report.Severity
		at       string
		files    testkit.Tree
		options  options
	}{
		"link to a missing unit": {
			report.ServiceMissing, failure, "", testkit.Tree{unitFile: testkit.Link("/gone")}, nil,
		},
		"empty unit": {
			report.ServiceMasked, failure, unitFile, testkit.Tree{unitFile: ""}, nil,
		},
		"no boot link": {
			report.ServiceDisabled, warning, unitFile, nil, nil,
		},
		"missing environment file": {
			report.ServiceBroken, failure, dropIn + ":2",
			testkit.Tree{dropIn: "[Service]\nEnvironmentFile=/gone"}, nil,
		},
		"kubelet not executable": {
			report.KubeletMissing, failure, unitFile + ":5",
			testkit.Tree{"/usr/bin/kubelet": "not executable"}, nil,
		},
		"no restart": {
			report.NoRestartPolicy, warning, unitFile, testkit.Tree{dropIn: "[Service]\nRestart=no"}, nil,
		},
		"required runtime missing": {
			report.RuntimeMissing, failure, dropIn + ":2",
			testkit.Tree{dropIn: "[Unit]\nRequires=crio.service"}, nil,
		},
		"wanted runtime missing": {
			report.RuntimeMissing, warning, dropIn + ":2",
			testkit.Tree{dropIn: "[Unit]\nWants=crio.service"}, options{"runtime_service": "crio"},
		},
		"hook names the flags file": {
			report.WrapperOpaque, warning, dropIn + ":2",
			testkit.Tree{dropIn: "[Service]\nExecStartPre=-/opt/fix " + flagsFile}, nil,
		},
		"script in kubelet's place": {
			report.WrapperOpaque, warning, unitFile + ":5",
			testkit.Tree{"/usr/bin/kubelet": "#!/bin/sh\nexec /opt/kubelet --v=2", "/opt/kubelet": "#!"}, nil,
		},
		"export in the flags file": {
			report.FlagsFileMangled, failure, flagsFile + ":1",
			testkit.Tree{flagsFile: "export " + string(flags.Format("--v=2"))}, nil,
		},
		"backslash in the flags file": {
			report.FlagsFileMangled, warning, flagsFile + ":1", kubeadm(`--root-dir=/a\b`), nil,
		},
		"open quote in the flags file": {
			report.FlagsFileUnreadable, failure, flagsFile,
			testkit.Tree{flagsFile: `KUBELET_KUBEADM_ARGS="--a='x --v=2"`}, nil,
		},
		"other distribution's file": {
			report.ExtraArgsUnread, warning, "/etc/sysconfig/kubelet:1",
			testkit.Tree{"/etc/sysconfig/kubelet": "KUBELET_EXTRA_ARGS=--v=2"}, nil,
		},
		"file masks Environment": {
			report.ExtraArgsMasked, warning, extraFile + ":1",
			testkit.Tree{
				dropIn:    "[Service]\nEnvironment=KUBELET_EXTRA_ARGS=--v=2",
				extraFile: "KUBELET_EXTRA_ARGS=",
			},
			nil,
		},
		"byte-order mark": {
			report.FileMisread, warning, extraFile + ":1",
			testkit.Tree{extraFile: "\ufeffKUBELET_EXTRA_ARGS=--v=2"}, nil,
		},
		"export": {
			report.FileMisread, warning, extraFile + ":2",
			testkit.Tree{extraFile: "\ufeff# fine\nexport KUBELET_EXTRA_ARGS=--v=2"}, nil,
		},
		"drop-in in UTF-16": {
			report.FileMisread, warning, dropIn, testkit.Tree{dropIn: "\xff\xfe[\x00S\x00"}, nil,
		},
		"environment file in UTF-16": {
			report.FileMisread, warning, extraFile, testkit.Tree{extraFile: "\xff\xfeA\x00=\x00"}, nil,
		},
		"no-break space": {
			report.JoinedFlags, warning, extraFile + ":1", extra("--node-labels=a=b\u00a0--v=2"), nil,
		},
		"stray word": {
			report.StrayWord, failure, flagsFile + ":1", kubeadm("--runonce false"), nil,
		},
		"empty argument": {
			report.EmptyArgument, failure, extraFile + ":1", extra(`--v=2 ""`), nil,
		},
		"literal quotes": {
			report.LiteralQuotes, failure, extraFile + ":1", extra(`--resolv-conf='""'`), nil,
		},
		"flag without a value": {
			report.FlagLacksValue, failure, extraFile + ":1", extra("--node-ip --v=2"), nil,
		},
		"removed flag": {
			report.FlagRejected, failure, flagsFile + ":1",
			testkit.Tree{
				flagsFile:          string(flags.Format("--pod-infra-container-image=p")),
				"/usr/bin/kubelet": kubeletOf("v1.35.0"),
			},
			nil,
		},
		"flag that only asks": {
			report.FlagRejected, failure, extraFile + ":1", extra("--version"), nil,
		},
		"overridden taint": {
			report.FlagOverridden, failure, extraFile + ":1",
			extra("--register-with-taints=b:NoSchedule"), nil,
		},
		"baked node address": {
			report.BakedNodeFlag, warning, extraFile + ":1", extra("--node-ip=10.0.0.1"), nil,
		},
		"baked host name": {
			report.BakedHostname, warning, extraFile + ":1", extra("--hostname-override=packer"), nil,
		},
		"required flag differs": {
			report.RequiredFlagMissing, failure, unitFile + ":5",
			kubeadm("--node-labels=a=1"), options{"require_flags": "--node-labels=a=2"},
		},
		"broken configuration": {
			report.ConfigUnreadable, failure, target.ConfigFile,
			testkit.Tree{target.ConfigFile: "a: ["}, options{"expected_config": "maxPods: 1"},
		},
		"field differs": {
			report.ConfigDrift, failure, target.ConfigFile + ":4",
			config, options{"expected_config": "maxPods: 60"},
		},
		"no configuration file": {
			report.ConfigDrift, failure, dropIn + ":3",
			testkit.Tree{dropIn: "[Service]\nExecStart=\nExecStart=/usr/bin/kubelet $KUBELET_KUBEADM_ARGS"},
			options{"expected_config": "readOnlyPort: 0"},
		},
		"flag gives the value": {
			report.ConfigDrift, warning, "", config, options{"expected_config": "port: 1"},
		},
		"flag shadows a field": {
			report.ConfigShadowed, failure, extraFile + ":1",
			config, options{"expected_config": "port: 2\nmaxPods: 50"},
		},
	} {
		t.Run(name, func(t *testing.T) {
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
	kubeadmFlags := flags.Format(
		"--pod-infra-container-image=p", "--hostname-override=n1", "--node-labels=a=1,b=2", "--v=2")
	result := soundImage(t, testkit.Tree{
		flagsFile:         string(kubeadmFlags),
		dropIn:            "[Service]\nEnvironment=KUBELET_EXTRA_ARGS=--node-labels=c=3",
		target.ConfigFile: configHeader + "address: 10.0.0.5\nsyncFrequency: 60s\n",
	}).verify(options{
		"require_flags":   "v --node-labels=b=2",
		"expected_config": "{syncFrequency: 1m, logging: {verbosity: 2}, evictionHard: {nodefs.available: 10%}}",
	})
	assert.Empty(t, result.Findings)
	require.Len(t, result.Drift, 1)
	assert.True(t, result.Drift[0].NodeSpecific)
	assert.Equal(t, report.Argument{Value: "--node-labels=c=3", File: dropIn, Line: 2}, result.Arguments[5])
}

func TestTheProgramInKubeletsPlaceDecidesTheVerdict(t *testing.T) {
	for name, c := range map[string]struct {
		program string
		want    report.Verdict
	}{
		"script with a path in a variable": {"#!/bin/sh\nD=/opt/k; $D/kubelet --v=2", report.NotWired},
		"script with a computed path":      {"#!/bin/sh\nexec \"$(dirname \"$0\")/real\" --v=2", report.Unknown},
		"script with a branch":             {"#!/bin/sh\nif true; then /opt/agent --v=2; fi", report.NotWired},
		"script with an unknown variable":  {"#!/bin/sh\n[ \"$1\" = --version ] || $REAL --v=2", report.Unknown},
		"compiled program":                 {testkit.Program, report.Wired},
	} {
		t.Run(name, func(t *testing.T) {
			files := testkit.Tree{"/usr/bin/kubelet": c.program}
			assert.Equal(t, c.want, soundImage(t, files).verify(nil).Verdict)
		})
	}
}

func TestAWordThatSwallowsTheFlagsIsNotWired(t *testing.T) {
	for name, c := range map[string]struct {
		word string
		code report.Code
	}{
		"flag without a value": {"--node-ip", report.FlagLacksValue},
		"end of the flags":     {"--", report.StrayWord},
	} {
		t.Run(name, func(t *testing.T) {
			lines := "ExecStart=\nExecStart=/usr/bin/kubelet " + c.word + " $KUBELET_KUBEADM_ARGS"
			result := soundImage(t, serviceLines(lines)).verify(nil)
			assert.Equal(t, report.NotWired, result.Verdict)
			assert.Equal(t, dropIn+":3", finding(t, result, c.code).Origin().String())
		})
	}
}

func TestOpenRCsConfDDecidesTheVerdict(t *testing.T) {
	i := linuxImage(t, openRC)
	i.install(nil)
	for name, c := range map[string]struct {
		settings string
		want     report.Verdict
	}{
		"sources the flags file": {
			". " + flagsFile + "\ncommand_args=\"$KUBELET_KUBEADM_ARGS\"\nexport A=$B", report.Wired,
		},
		"sources the flags file if it exists": {
			"a=\"--x=$(hostname) \\\n --y\" # it's\n[ -f " + flagsFile + " ] && . \"" + flagsFile + "\"", report.Wired,
		},
		"needs a missing service":    {`rc_need="crio"`, report.NotWired},
		"removes the flags file":     {"a=$(rm " + flagsFile + ")", report.Unknown},
		"exits":                      {"a=1 exit", report.Unknown},
		"defines start":              {"a=${b#c}; start() { :; }", report.NotWired},
		"defines start after depend": {"depend() {\nneed net; }\nstart() {\n:\n}", report.NotWired},
		"open if":                    {"if [ -f /x ]; then\na=b", report.Unknown},
		"open quote":                 {`a="b`, report.Unknown},
		"required variable":          {`a="${B:?}"`, report.NotWired},
		"sources a missing file":     {". /etc/functions.sh", report.NotWired},
		"changes the root":           {"export chroot=/jail", report.NotWired},
	} {
		t.Run(name, func(t *testing.T) {
			i.write("/etc/conf.d/kubelet", c.settings)
			assert.Equal(t, c.want, i.verify(nil).Verdict)
		})
	}
}

func TestSmallFilesCannotExpandWithoutBound(t *testing.T) {
	multiplying := "[Service]\nEnvironment=X=" + strings.Repeat("x", 100_000) +
		"\nExecStart=/usr/bin/kubelet " + strings.Repeat("${X}", 100_000)
	assert.Contains(t, linuxImage(t, testkit.Tree{unitFile: multiplying}).verify(nil).Error, "over the limit")

	doubling := "#!/sbin/openrc-run\na=x\n" + strings.Repeat("a=\"$a$a\"\n", 60)
	result := linuxImage(t, openRC, testkit.Tree{"/etc/init.d/kubelet": doubling}).verify(nil)
	assert.Equal(t, report.Unknown, result.Verdict)
}

func TestTodaysFlagsBakedInAreNotWiring(t *testing.T) {
	result := linuxImage(t, testkit.Tree{
		unitFile:  "[Service]\nExecStart=/usr/bin/kubelet --v=2",
		flagsFile: string(flags.Format("--v=2")),
	}).verify(nil)
	assert.Equal(t, report.NotWired, result.Verdict)
}
