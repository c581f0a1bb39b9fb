package engine

import (
	"os"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/kubeletsvc/packer-plugin-kubelet/internal/base/pos"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/base/testkit"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/kubelet/flags"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/report"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/service/spec"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/service/systemd"
)

// Real systemd 252 failed or passed each of these scripts as a hook, as the table says.
func TestARequiredCommandThatCannotRun(t *testing.T) {
	const severalWords = "has several words after its interpreter"
	i := soundImage(t, testkit.Tree{"/bin/bash": testkit.Program, "/usr/bin/env": testkit.Program})
	for script, reason := range map[string]string{
		"#!/bin/sh\r\ntrue\r\n":          "has CRLF line ends",
		"#!/bin/sh -e\r\n":               "has CRLF line ends",
		"#!/bin/bash \r\n":               "has CRLF line ends",
		"#!/usr/bin/env bash\r\n":        "has CRLF line ends",
		"#!/bin/nosuch\n":                "/bin/nosuch is missing",
		"#!/usr/bin/env nosuch\n":        "/usr/bin/nosuch is missing",
		"true\n":                         "does not begin with a #! line",
		"":                               "does not begin with a #! line",
		"\n#!/bin/sh\n":                  "does not begin with a #! line",
		"\ufeff#!/bin/sh\n":              "byte-order mark",
		"#!bash\n":                       "has no absolute path after #!",
		"#!/usr/bin/env bash -e\n":       severalWords,
		"#!/bin/bash -euo pipefail\n":    severalWords,
		"#!/usr/bin/env -S bash -e\n:\n": "",
		"#!/usr/bin/env bash\n":          "",
		"#! /bin/sh -e \n":               "",
	} {
		i.write("/opt/hook", script)
		require.NoError(t, os.Chmod(i.Root+"/opt/hook", 0o755))
		for _, key := range []string{"ExecStartPre", "ExecStartPost"} {
			i.write(dropIn, "[Service]\n"+key+"=/opt/hook\n")
			result := i.verify(nil)
			if reason == "" {
				assert.Equal(t, report.Wired, result.Verdict, "%s %q", key, script)
				continue
			}
			assert.Equal(t, report.NotWired, result.Verdict, "%s %q", key, script)
			found := finding(t, result, report.ServiceBroken)
			assert.Contains(t, found.Message, reason)
			assert.Equal(t, dropIn+":2", found.Origin().String())
		}
	}
}

func TestWhatFailsASystemdStart(t *testing.T) {
	const (
		command = "\nExecStart=\nExecStart="
		broken  = report.ServiceBroken
		opaque  = report.WrapperOpaque
	)
	files := testkit.Tree{
		"/bin/bash":    testkit.Program,
		"/usr/bin/env": testkit.Program,
		"/opt/crlf":    "#!/bin/sh\r\nexec kubelet \"$@\"\r\n",
		"/opt/if.sh":   "if true; then\r\n:\r\nfi\r\n",
		"/opt/ok.sh":   "true\n",
		"/opt/execs":   "#!/bin/sh\nexec kubelet $KUBELET_KUBEADM_ARGS\n",
		"/opt/waits":   "#!/bin/sh\nkubelet $KUBELET_KUBEADM_ARGS\n",
		"/opt/detach":  "#!/bin/sh\nkubelet $KUBELET_KUBEADM_ARGS &\n",
		"/tmp/hook":    "#!/bin/sh\n",
		"/tmp/kubelet": testkit.Program,
		"/tmp/a.env":   "A=1",
		"/run/a.env":   "A=1",
		"/etc/a.env":   testkit.Link("/run/a.env"),
		"/run/k.env":   testkit.Link(flagsFile),
	}
	for _, c := range []scriptCase{
		{"a missing script", "ExecStartPre=/bin/bash -e /opt/none.sh", report.NotWired, broken, ":2"},
		{"an optional one", "ExecStartPre=-/bin/bash /opt/none.sh", report.Wired, "", ""},
		{"a script without #! for sh", "ExecStartPre=/bin/sh /opt/ok.sh", report.Wired, "", ""},
		{"a missing program after env", "ExecStartPre=/usr/bin/env none", report.NotWired, broken, ":2"},
		{
			"a script that an earlier hook writes", "ExecStartPre=/bin/sh -c 'echo >/opt/new'\nExecStartPre=/bin/sh /opt/new",
			report.Unknown, opaque, ":3",
		},
		{"a missing program in sh -c", "ExecStartPre=/bin/sh -c /opt/none", report.Unknown, opaque, ":2"},
		{"a CRLF script under set -e", "ExecStartPre=/bin/sh -ec '/opt/crlf; echo'", report.Unknown, opaque, ":2"},
		{"a failure that is ignored", "ExecStartPre=/bin/sh -c '/opt/crlf\\necho'", report.Wired, "", ""},
		{"a syntax error", "ExecStartPre=/bin/bash /opt/if.sh", report.Unknown, opaque, ":2"},
		{"a wrapper with CRLF", command + "/opt/crlf $KUBELET_KUBEADM_ARGS", report.NotWired, broken, ":4"},

		{"a missing later hook", "ExecStartPost=/opt/none", report.NotWired, broken, ":2"},
		{"an optional later hook", "ExecStartPost=-/opt/none", report.Wired, "", ""},
		{"a failing later hook", "ExecStartPost=/bin/sh -c 'exit 1'", report.Unknown, opaque, ":2"},
		{"a sound later hook", "ExecStartPost=/bin/echo up", report.Wired, "", ""},
		{"a missing hook at the stop", "ExecStopPost=/opt/none", report.Wired, "", ""},

		{"forking", "Type=forking", report.NotWired, broken, ":2"},
		{"forking and a plain wrapper", "Type=forking" + command + "/opt/execs", report.NotWired, broken, ":2"},
		{"forking and a wrapper that detaches", "Type=forking" + command + "/opt/detach", report.Unknown, opaque, ":4"},
		{"forking without a timeout", "Type=forking\nTimeoutStartSec=0", report.Wired, report.StartHangs, ":2"},
		{"oneshot", "Type=oneshot\nRestart=no", report.Wired, report.StartHangs, ":2"},
		{"oneshot with a timeout", "Type=oneshot\nRestart=no\nTimeoutSec=5min", report.NotWired, broken, ":2"},
		{"a bus name", "BusName=a.b", report.NotWired, broken, ":2"},
		{"a bus name that is not awaited", "BusName=a.b\nType=simple", report.Wired, "", ""},
		{"notify", "Type=notify" + command + "/opt/execs", report.Wired, "", ""},
		{"notify from a child", "Type=notify" + command + "/opt/waits", report.Unknown, opaque, ":2"},
		{"notify from anyone", "Type=notify\nNotifyAccess=all" + command + "/opt/waits", report.Wired, "", ""},

		{"a required file in /run", "EnvironmentFile=/run/a.env", report.Unknown, report.WiringVolatile, ":2"},
		{"required files in /tmp", "EnvironmentFile=/tmp/*.env", report.Unknown, opaque, ":2"},
		{"a link into /run", "EnvironmentFile=/etc/a.env", report.Unknown, opaque, ":2"},
		{"an optional file in /run", "EnvironmentFile=-/run/a.env", report.Wired, "", ""},
		{"the flags through /run", "EnvironmentFile=\nEnvironmentFile=-/run/k.env", report.Unknown, opaque, ":3"},
		{"a hook in /tmp", "ExecStartPre=/tmp/hook", report.Unknown, opaque, ":2"},
		{"kubelet in /tmp", command + "/tmp/kubelet $KUBELET_KUBEADM_ARGS", report.Unknown, opaque, ":4"},
	} {
		t.Run(c.name, func(t *testing.T) {
			c.at = dropIn + c.at
			c.check(t, soundImage(t, serviceLines(c.text, files)).verify(nil))
		})
	}
}

func TestAnInstallRepairsATypeThatKillsKubelet(t *testing.T) {
	for _, line := range []string{"Type=forking", "BusName=a.b"} {
		assert.Equal(t, report.Wired, soundImage(t, serviceLines(line)).install(nil).Verdict, line)
	}
}

func TestBashIsMissedOnlyInATreeThatHasAShell(t *testing.T) {
	hook := serviceLines("ExecStartPre=/opt/hook", testkit.Tree{"/opt/hook": "#!/bin/bash\n"})
	assert.Equal(t, report.NotWired, soundImage(t, hook).verify(nil).Verdict)
	assert.Equal(t, report.Wired, linuxImage(t, hook, testkit.Tree{unitFile: wiredUnit}).verify(nil).Verdict)
}

// The cause is what a live probe reports when the flags do not arrive.
func TestAHookThatOverwritesTheFlagsIsBlamed(t *testing.T) {
	const (
		reads      = "ExecStartPre=/bin/echo $KUBELET_KUBEADM_ARGS\n"
		overwrites = "ExecStartPre=/bin/sh -c 'echo A=1 >" + flagsFile + "'\n"
		command    = "ExecStart=\nExecStart="
	)
	files := testkit.Tree{
		flagsFile:     string(flags.Format("--v=2")),
		"/bin/cp":     testkit.Program,
		"/opt/opaque": testkit.Program,
		"/opt/plain":  "#!/bin/sh\n. " + flagsFile + "\nexec kubelet $KUBELET_KUBEADM_ARGS",
	}
	for lines, line := range map[string]int{
		reads + overwrites: 3,
		"ExecStartPre=/bin/cp /srv/file " + flagsFile: 2,
		overwrites + command + "/opt/plain":           2,
		overwrites + command + "/opt/opaque":          2,
		reads + command + "/opt/opaque":               4,
		overwrites + command + "/usr/bin/kubelet":     4,
	} {
		i := soundImage(t, serviceLines(lines, files))
		d := must(systemd.Manager{}.Resolve(i.Target, spec.Spec{FlagsFile: flagsFile}))
		assert.Equal(t, pos.Origin{File: dropIn, Line: line}, d.Cause.Origin(), lines)
	}
	static := soundImage(t, serviceLines(reads+overwrites)).verify(nil)
	assert.Equal(t, 3, finding(t, static, report.WrapperOpaque).Line)
}
