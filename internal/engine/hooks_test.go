package engine

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/kubeletsvc/packer-plugin-kubelet/internal/base/testkit"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/report"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/service/openrc"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/service/spec"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/service/systemd"
)

func TestWhatHappensBeforeASystemdStart(t *testing.T) {
	const (
		wrapped = "ExecStart=\nExecStart=/opt/plain\n"
		logged  = "ExecStart=\nExecStart=/opt/logged\n"
		shell   = "ExecStartPre=/bin/sh -c "
	)
	files := testkit.Tree{
		"/bin/rm":       testkit.Program,
		"/opt/plain":    "#!/bin/sh\n. /etc/node/env\nexec /usr/bin/kubelet $KUBELET_KUBEADM_ARGS\n",
		"/opt/logged":   "#!/bin/sh\nexec /usr/bin/kubelet $KUBELET_KUBEADM_ARGS >>/var/log/k8s/k.log\n",
		"/opt/fails":    "#!/bin/sh\necho no\nexit 1\n",
		"/etc/node/env": "A=1",
		"/run/built":    "",
	}
	for name, c := range map[string]struct {
		lines   string
		verdict report.Verdict
	}{
		"wrapper and harmless hook":     {wrapped + "ExecStartPre=/bin/rm -f /srv/file", report.Wired},
		"wrapper loses the flags file":  {wrapped + "ExecStartPre=/bin/rm -f " + flagsFile, report.Unknown},
		"wrapper loses a sourced file":  {wrapped + "ExecStartPre=/bin/rm -r /etc/node", report.Unknown},
		"log folder that nothing makes": {logged + "ExecStartPre=/bin/mkdir -p /srv/a", report.NotWired},
		"log folder from a hook":        {logged + "ExecStartPre=/bin/mkdir -p /var/log/k8s", report.Unknown},
		"log folder from systemd":       {logged + "LogsDirectory=k8s", report.Unknown},

		"failing script":           {"ExecStartPre=/opt/fails", report.Unknown},
		"failing script, optional": {"ExecStartPre=-/opt/fails", report.Wired},
		"failing script in a hook": {shell + "'exec /opt/fails'", report.Unknown},
		"false in a hook":          {shell + "'/bin/false'", report.Unknown},
		"failure that is caught":   {shell + "'/opt/fails || true'", report.Wired},
		"hook that may fail":       {shell + "'modprobe a || exit 1'", report.Wired},
		"hook lacks a folder":      {shell + "'echo >/a/b'", report.Unknown},
		"hook after mkdir":         {"ExecStartPre=/bin/mkdir /a\n" + shell + "'echo >/a/b'", report.Wired},

		"condition on a lasting file":  {"[Unit]\nConditionPathExists=/srv/file", report.Wired},
		"condition on a usual device":  {"[Unit]\nConditionPathExists=/dev/null", report.Wired},
		"condition on a file in /run":  {"[Unit]\nConditionPathExists=/run/built", report.Unknown},
		"condition on no file in /tmp": {"[Unit]\nConditionPathExists=!/tmp/a", report.Unknown},
		"sandbox path in /run":         {"ReadWritePaths=/run/built", report.Unknown},

		"first processor":      {"CPUAffinity=0", report.Wired},
		"tuned node":           {"CPUAffinity=0-1 8\nCPUSchedulingPolicy=batch\nLimitSTACK=16M", report.Wired},
		"other processors":     {"CPUAffinity=10-20", report.Unknown},
		"forbidden processor":  {"CPUAffinity=0\nAllowedCPUs=1", report.Unknown},
		"real-time scheduling": {"CPUSchedulingPolicy=fifo", report.Unknown},
	} {
		t.Run(name, func(t *testing.T) {
			result := soundImage(t, serviceLines(c.lines, files)).verify(nil)
			assert.Equal(t, c.verdict, result.Verdict, result.Text(false))
		})
	}
}

func TestALogFolderThatAnotherOpenRCServiceMakes(t *testing.T) {
	for command, verdict := range map[string]report.Verdict{
		"mkdir -p /var/log/k8s":     report.Unknown,
		"cd /var/log && mkdir k8s":  report.Unknown,
		"mkdir -p /var/log/another": report.NotWired,
	} {
		i := linuxImage(t, openRC, testkit.Tree{"/etc/init.d/prep": "#!/sbin/openrc-run\nstart() { " + command + "; }"})
		i.install(nil)
		i.write(confD, "rc_need=prep\noutput_log=/var/log/k8s/k.log")
		assert.Equal(t, verdict, i.verify(nil).Verdict, command)
	}
}

func TestTheDefinitionHoldsTheHooksAroundAStart(t *testing.T) {
	tidy := testkit.Tree{"/opt/tidy": "#!/bin/sh\nrm /in-script\n"}
	const lines = "ExecStartPost=/bin/echo /after\nExecStopPost=/opt/tidy\nExecReload=/bin/echo /never"
	underSystemd := soundImage(t, serviceLines(lines, tidy))
	underOpenRC := linuxImage(t, openRC, tidy, testkit.Tree{initScript: "#!/sbin/openrc-run\n" +
		"tidy_up() { /opt/tidy; }\nstart_post() { echo /after; }\nstop_post() { tidy_up; }\nreload() { echo /never; }"})
	s := spec.Spec{FlagsFile: flagsFile}
	later := must(systemd.Manager{}.Resolve(underSystemd.Target, s)).LaterHooks
	hooks := must(openrc.Manager{}.Resolve(underOpenRC.Target, s)).Hooks
	for needle, want := range map[string]bool{"/after": true, "/in-script": true, "/never": false} {
		_, found := later.Mention(needle)
		assert.Equal(t, want, found, "systemd: "+needle)
		_, found = hooks.Mention(needle)
		assert.Equal(t, want, found, "OpenRC: "+needle)
	}
}

func TestDebiansOpenRCMayIgnoreARequiredFile(t *testing.T) {
	i := linuxImage(t, openRC)
	i.install(nil)
	i.write(confD, "required_files=/gone")
	assert.Equal(t, report.NotWired, i.verify(nil).Verdict)
	i.write("/usr/bin/dpkg", testkit.Program)
	assert.Equal(t, report.Unknown, i.verify(nil).Verdict)
}
