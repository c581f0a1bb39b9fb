package buildertests

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/kubeletsvc/packer-plugin-kubelet/builder-tests/lab"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/guest"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/report"
)

const wiredUnit = "[Service]\nEnvironmentFile=-" + flagsFile + "\nEnvironmentFile=-/run/late.env\nExecStart=/usr/bin/kubelet $KUBELET_KUBEADM_ARGS\n"

func TestLiveProbeSeesWhatFilesCannot(t *testing.T) {
	t.Parallel()
	g := lab.NewLinux(t, "systemd")
	for _, c := range []struct {
		name, lines string
		verdict     report.Verdict
		code        report.Code
	}{
		{"a hook that empties the variable", "ExecStartPre=/bin/sh -c 'echo KUBELET_KUBEADM_ARGS= > /run/late.env'", report.NotWired, report.FlagsLost},
		{"a hook that empties the file", "ExecStartPre=/bin/truncate -s0 " + flagsFile, report.NotWired, report.FlagsLost},
		{"a hook that fails", "ExecStartPre=/bin/false", report.NotWired, report.StartFailed},
		{"a hook that alone is given the flags", "ExecStartPre=/usr/bin/kubelet --version=raw $KUBELET_KUBEADM_ARGS\nExecStart=\nExecStart=/usr/bin/kubelet", report.NotWired, report.FlagsLost},
		{"a wrapper that drops them only at a join", "ExecStart=\nExecStart=/bin/sh -c '[ -f " + guest.BootstrapKubeconfig + ` ] && set --; exec /usr/bin/kubelet "$$@"' sh $KUBELET_KUBEADM_ARGS`,
			report.NotWired, report.FlagsLost},
		{"a policy against the recorder", "NoExecPaths=/usr/bin/kubelet", report.Unknown, report.ProbeInconclusive},
	} {
		write(t, g, unitFile, wiredUnit+c.lines+"\n")
		write(t, g, flagsFile, "KUBELET_KUBEADM_ARGS=--v=2\n")
		result := lab.Result(t, g, "verify")
		assert.Equal(t, "KUBELET_KUBEADM_ARGS=--v=2\n", lab.Get(t, g.Path(flagsFile)), c.name)
		assert.Equal(t, c.verdict, result.Verdict, c.name)
		requireFinding(t, result, c.code)
		g.Shell(t, "rm -f /run/late.env").OK(t)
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
	write(t, g, "/etc/systemd/system/metadata.service", "[Service]\nType=oneshot\nExecStart=/bin/touch /run/metadata\n")
	write(t, g, "/etc/systemd/system/var-lib-kubelet.mount", "[Mount]\nWhat=/lab/disk\nWhere=/var/lib/kubelet\nOptions=bind\n")
	write(t, g, "/lab/disk/config.yaml", "on the disk")
	write(t, g, flagsFile, "KUBELET_KUBEADM_ARGS=--v=2\n")
	for _, lines := range []string{
		"[Unit]\nConditionPathExists=|" + guest.Kubeconfig + "\nConditionPathExists=|" + guest.BootstrapKubeconfig,
		"ExecStartPre=/usr/bin/test -s " + guest.CACertificate,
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

func TestProbeLeavesWhatOthersMadeAndNothingElse(t *testing.T) {
	t.Parallel()
	g := lab.NewLinux(t, "systemd")
	write(t, g, unitFile, wiredUnit+"ExecStartPre=/bin/sh -c 'echo real > "+guest.CACertificate+"; mount --bind /var/lib/kubelet /var/lib/kubelet'\n")
	requireWired(t, lab.Result(t, g, "verify"), report.Live)
	assert.Equal(t, "real\n", lab.Get(t, g.Path(guest.CACertificate)))
	assert.Empty(t, g.Shell(t, "ls -A /var/lib/kubelet; umount /var/lib/kubelet; mkdir /lab/disk").OK(t))

	write(t, g, "/etc/systemd/system/disk.service", "[Service]\nType=oneshot\nRemainAfterExit=yes\nExecStart=mount --bind /lab/disk /var/lib/kubelet\nExecStop=umount /var/lib/kubelet\n")
	write(t, g, unitFile, wiredUnit+"[Unit]\nWants=disk.service\nAfter=disk.service\n")
	before := g.Listing(t)
	assert.Equal(t, report.NotWired, lab.Result(t, g, "verify").Verdict, "started with kubelet, it hides the file")
	assert.Equal(t, before, g.Listing(t))
}

func TestSwapsThatAHookMountsOverAreNotForgotten(t *testing.T) {
	t.Parallel()
	g := lab.NewLinux(t, "systemd")
	write(t, g, "/lab/disk/config.yaml", "on the disk")
	write(t, g, flagsFile, "KUBELET_KUBEADM_ARGS=--v=2\n")
	write(t, g, unitFile, wiredUnit+"ExecStartPre=/bin/mount --bind /lab/disk /var/lib/kubelet\n")
	before := g.Listing(t)
	for range 2 {
		assert.Regexp(t, `(?s)Left over.*kubeadm-flags.env: .* the one at /var/lib/kubelet`, lab.Result(t, g, "verify").Error)
	}
	g.Shell(t, "umount /var/lib/kubelet").OK(t)
	recovered := lab.Result(t, g, "verify", "--verify-method=static")
	requireFinding(t, recovered, report.RunInterrupted)
	assert.Equal(t, report.Unknown, recovered.Verdict)
	assert.Equal(t, before, g.Listing(t))
	assert.Equal(t, "on the disk", g.Shell(t, "cat /lab/disk/*").OK(t))
}
