package buildertests

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/kubeletsvc/packer-plugin-kubelet/builder-tests/lab"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/finding"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/report"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/target"
)

const (
	wiredUnit = "[Service]\nEnvironmentFile=-" + flagsFile + "\nEnvironmentFile=-/run/late.env\n" +
		"ExecStart=/usr/bin/kubelet $KUBELET_KUBEADM_ARGS\n"
	someFlags = "KUBELET_KUBEADM_ARGS=--v=2\n"
)

func TestLiveProbeSeesWhatFilesCannot(t *testing.T) {
	t.Parallel()
	g := lab.NewLinux(t, "systemd")
	for _, c := range []struct {
		name, lines string
		verdict     report.Verdict
		code        finding.Code
	}{
		{"a hook that empties the variable", "ExecStartPre=/bin/sh -c 'echo KUBELET_KUBEADM_ARGS= > /run/late.env'",
			report.NotWired, finding.FlagsLost.Code},
		{"a hook that empties the file", "ExecStartPre=/bin/truncate -s0 " + flagsFile,
			report.NotWired, finding.FlagsLost.Code},
		{"a hook that fails", "ExecStartPre=/bin/false",
			report.NotWired, finding.StartFailed.Code},
		{"a hook that alone is given the flags",
			"ExecStartPre=/usr/bin/kubelet --version=raw $KUBELET_KUBEADM_ARGS\nExecStart=\nExecStart=/usr/bin/kubelet",
			report.NotWired, finding.FlagsLost.Code},
		{"a wrapper that drops them only at a join",
			"ExecStart=\nExecStart=/bin/sh -c '[ -f " + target.BootstrapKubeconfig + " ] && set --; " +
				`exec /usr/bin/kubelet "$$@"' sh $KUBELET_KUBEADM_ARGS`,
			report.NotWired, finding.FlagsLost.Code},
		{"a policy against the recorder", "NoExecPaths=/usr/bin/kubelet",
			report.Unknown, finding.ProbeInconclusive.Code},
	} {
		write(t, g, unitFile, wiredUnit+c.lines+"\n")
		write(t, g, flagsFile, someFlags)
		result := lab.Result(t, g, "verify")
		assert.Equal(t, someFlags, lab.Get(t, g.Path(flagsFile)), c.name)
		assert.Equal(t, c.verdict, result.Verdict, c.name)
		requireFinding(t, result, c.code)
		assert.NoFileExists(t, g.Path("/run/late.env"), c.name)
	}

	write(t, g, unitFile, wiredUnit)
	g.Shell(t, "mv /usr/bin/kubelet /usr/bin/kubelet.real").OK(t)
	write(t, g, "/usr/bin/kubelet", "#!/bin/sh\nexec \"$0.real\" --v=2\n")
	assert.Equal(t, report.Unknown, lab.Result(t, g, "verify").Verdict, "a wrapper named kubelet")
	assert.Equal(t, report.NotWired, lab.Result(t, g, "verify", "--kubelet-path=/usr/bin/kubelet.real").Verdict)

	write(t, g, "/usr/bin/kubelet", lab.Get(t, lab.Build(t, "linux", "builder-tests/programs/wrapper")))
	assert.Equal(t, report.Unknown, lab.Result(t, g, "verify", "--verify-method=static").Verdict, "a compiled one")
	assert.Equal(t, report.NotWired, lab.Result(t, g, "verify").Verdict)
}

func TestLiveProbePassesUnitsThatWaitForOthersFiles(t *testing.T) {
	t.Parallel()
	g := lab.NewLinux(t, "systemd")
	write(t, g, adminUnits+"/metadata.service", "[Service]\nType=oneshot\nExecStart=/bin/touch /run/metadata\n")
	write(t, g, adminUnits+"/var-lib-kubelet.mount", "[Mount]\nWhat=/lab/disk\nWhere=/var/lib/kubelet\nOptions=bind\n")
	write(t, g, "/lab/disk/config.yaml", "on the disk")
	write(t, g, flagsFile, someFlags)
	for _, lines := range []string{
		"[Unit]\nConditionPathExists=|" + target.Kubeconfig + "\nConditionPathExists=|" + target.BootstrapKubeconfig,
		"ExecStartPre=/usr/bin/test -s " + target.CACertificate,
		"EnvironmentFile=/run/metadata\n[Unit]\nRequires=metadata.service\nAfter=metadata.service",
		"[Unit]\nRequiresMountsFor=/var/lib/kubelet",
	} {
		write(t, g, unitFile, wiredUnit+lines+"\n")
		before := g.Listing(t)
		requireWired(t, lab.Result(t, g, "verify"), report.Live)
		assert.Equal(t, before, g.Listing(t), lines)
	}
	assert.Equal(t, "on the disk", g.Shell(t, "cat /lab/disk/*").OK(t))
}

func TestLiveProbePassesHooksThatLog(t *testing.T) {
	t.Parallel()
	g := lab.NewLinux(t, "systemd")
	write(t, g, "/usr/local/bin/hook", `#!/bin/bash
set -e -o pipefail
seq 2000 | logger --tag hook
seq 100000 | systemd-cat
echo MESSAGE=prepared | logger --journald
`)
	write(t, g, unitFile, wiredUnit+"User=nobody\nExecStartPre=/bin/bash /usr/local/bin/hook\n")
	requireWired(t, lab.Result(t, g, "verify"), report.Live)
	assert.NotContains(t, g.Shell(t, "logger --tag test ok && journalctl --identifier hook").OK(t), "2000")
}

func TestNoSandboxHidesTheRecorder(t *testing.T) {
	t.Parallel()
	g := lab.NewLinux(t, "systemd")
	for _, lines := range []string{"ProtectSystem=strict", "User=nobody", "TemporaryFileSystem=/run"} {
		write(t, g, unitFile, wiredUnit+lines+"\n")
		requireWired(t, lab.Result(t, g, "verify"), report.Live)
	}
}

func TestLiveProbeSeesAFlagThatAHookSupplies(t *testing.T) {
	t.Parallel()
	g := lab.NewLinux(t, "systemd")
	install(t, g)
	write(t, g, "/usr/local/bin/hook", "#!/usr/bin/python3\n"+
		`open("/etc/default/" + "kubelet", "w").write("KUBELET_EXTRA_ARGS=--max-pods=61")`)
	putHook(t, g, "/usr/local/bin/hook")
	assert.Contains(t, requireWired(t, lab.Result(t, g, "verify"), report.Live).Argv, "--max-pods=61")
}
