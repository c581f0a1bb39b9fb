package engine

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/kubeletsvc/packer-plugin-kubelet/internal/base/testkit"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/finding"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/report"
)

func TestExtraArgsFromOthersEnvironmentAreNotFrozen(t *testing.T) {
	const theirs = "[Service]\nEnvironment=KUBELET_EXTRA_ARGS="
	i := linuxImage(t, testkit.Tree{unitFile: wiredUnit, dropIn: theirs + "--v=2"})
	ours := options{"extra_args": "--max-pods=50"}
	assert.Subset(t, i.install(ours).Argv, []string{"--v=2", "--max-pods=50"})
	assert.False(t, i.install(ours).Changed)

	i.write(dropIn, theirs+"--v=3")
	each(t, i.verify(nil), finding.ExtraArgsMasked.Code)
	assert.Subset(t, i.install(ours).Argv, []string{"--v=3", "--max-pods=50"})
	assert.NotContains(t, i.install(nil).Argv, "--max-pods=50")
}

func TestAnUnreadFileIsNotMadeToMaskOthersEnvironment(t *testing.T) {
	unit := strings.Replace(wiredUnit, "EnvironmentFile=-"+extraFile, "Environment=KUBELET_EXTRA_ARGS=--v=2", 1)
	i := linuxImage(t, testkit.Tree{unitFile: unit, extraFile: "KUBELET_EXTRA_ARGS="})
	assert.Contains(t, i.install(nil).Argv, "--v=2")
}

func TestAnEditThatOurOverrideMasksIsReported(t *testing.T) {
	i := linuxImage(t, testkit.Tree{unitFile: wiredUnit})
	ours := options{"kubelet_config": "maxPods: 50"}
	assert.Empty(t, i.install(ours).Findings)

	i.write(unitFile, strings.TrimSpace(wiredUnit)+" --v=3")
	assert.Contains(t, each(t, i.verify(nil), finding.EditMasked.Code).Message, "never gets --v=3.")
	again := i.install(ours)
	assert.Contains(t, again.Argv, "--v=3")
	assert.Empty(t, again.Findings)
}

func TestOurOldConfigDirIsNotTakenForOthers(t *testing.T) {
	i := linuxImage(t)
	i.install(options{"kubelet_config": "maxPods: 5", "extra_args": "--config-dir=/etc/kd"})
	result := i.install(options{"kubelet_config": "maxPods: 5"})
	assert.Contains(t, result.Argv, "--config-dir=/etc/kubernetes/kubelet.conf.d")
	assert.False(t, i.install(options{"kubelet_config": "maxPods: 5"}).Changed)
}

func TestWiringUnderRunIsMadeToLast(t *testing.T) {
	const runtime = "/run/systemd/system/kubelet.service.d/10-kubeadm.conf"
	i := linuxImage(t, testkit.Tree{
		unitFile: "[Service]\nExecStart=/usr/bin/kubelet",
		runtime:  "[Service]\nExecStart=\n" + wiredUnit,
	})
	assert.Equal(t, runtime, each(t, i.verify(nil), finding.WiringVolatile.Code).File)
	assert.Empty(t, i.install(nil).Findings)
	assert.False(t, i.install(nil).Changed)
	assert.NoError(t, i.Write.Remove(runtime))
	assert.Equal(t, report.Wired, i.verify(nil).Verdict)
}

func TestFlagsInOpenRCsConfDAreReported(t *testing.T) {
	const settings = "# --port=1\ncommand_args=\"--v=2 --hostname-override=$(hostname)\""
	i := linuxImage(t, openRC, testkit.Tree{"/etc/conf.d/kubelet": settings})
	unread := each(t, i.install(options{"extra_args": "--v=2"}), finding.ExtraArgsUnread.Code)
	assert.Equal(t, "/etc/conf.d/kubelet:2", unread.Origin().String())
	assert.Contains(t, unread.Message, "never gets --hostname-override=$(hostname).")
}
