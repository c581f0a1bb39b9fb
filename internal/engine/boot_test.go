package engine

import (
	"os"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/kubeletsvc/packer-plugin-kubelet/internal/base/testkit"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/report"
)

func TestWhatABootAddsToAnImage(t *testing.T) {
	const extension = "/var/lib/extensions/tools"
	for _, c := range []struct {
		name  string
		files testkit.Tree
		exit  int
		says  string
	}{
		{"a separate /var that is missing", testkit.Tree{"/etc/fstab": "LABEL=var /var xfs"},
			report.ExitUnknown, "Mount LABEL=var there first"},
		{"a separate /var that is there", testkit.Tree{"/etc/fstab": "LABEL=var /var xfs", "/var/log/syslog": ""},
			report.ExitOK, ""},
		{"an empty data disk", testkit.Tree{"/etc/fstab": "/dev/sdb /var/lib/kubelet xfs"}, report.ExitOK, ""},
		{"kubelet on noexec", testkit.Tree{"/etc/fstab": "LABEL=usr /usr xfs noexec"},
			report.ExitFailed, "mounts /usr with noexec"},
		{"kubelet in an exception", testkit.Tree{"/etc/fstab": "LABEL=bin /usr/bin xfs\nLABEL=usr /usr xfs noexec"},
			report.ExitOK, ""},
		{"a wrapper on noexec", testkit.Tree{
			"/etc/fstab": "LABEL=opt /opt xfs noexec", "/opt/wrapper": "#!/bin/sh\nexec /usr/bin/kubelet \"$@\"\n",
			unitFile: strings.Replace(wiredUnit, "/usr/bin/kubelet", "/opt/wrapper", 1),
		}, report.ExitFailed, "/opt/wrapper cannot be run"},
		{"kubelet on a partition that is missing", testkit.Tree{
			"/etc/fstab": "LABEL=opt /opt xfs", unitFile: strings.Replace(wiredUnit, "/usr/bin", "/opt", 1),
		}, report.ExitUnknown, "Mount LABEL=opt there first"},
		{"an extension with a drop-in", testkit.Tree{extension + "/usr/lib/systemd/system/kubelet.service.d/a.conf": ""},
			report.ExitUnknown, "may add or change the kubelet service"},
		{"an extension named for Kubernetes", testkit.Tree{"/etc/extensions/kubernetes.raw": ""},
			report.ExitUnknown, "may add or change the kubelet service"},
		{"that one turned off", testkit.Tree{"/etc/extensions/kubernetes.raw": testkit.Link("/dev/null")},
			report.ExitOK, ""},
		{"a copy that systemd passes over", testkit.Tree{"/etc/extensions/kubernetes.raw.bak": ""}, report.ExitOK, ""},
		{"another extension", testkit.Tree{"/etc/extensions/kubectl.raw": ""},
			report.ExitOK, "Not checked: what the system extension"},
	} {
		t.Run(c.name, func(t *testing.T) {
			result := linuxImage(t, testkit.Tree{unitFile: wiredUnit}, c.files).verify(nil)
			assert.Equal(t, c.exit, result.ExitStatus(), result.Text(false))
			assert.Contains(t, result.Text(false), c.says)
		})
	}
}

func TestAKubeletThatCannotRunFailsAnImage(t *testing.T) {
	const kubelet = "/usr/bin/kubelet"
	whole, err := os.ReadFile("../../bin/kubeletsvc-agent")
	require.NoError(t, err, "run make build")
	g := linuxImage(t, testkit.Tree{unitFile: wiredUnit, kubelet: string(whole[:len(whole)/2])})
	assert.Contains(t, finding(t, g.verify(nil), report.KubeletMissing).Message, "cut short")

	require.NoError(t, os.Truncate(g.Root+kubelet, 0))
	assert.Contains(t, finding(t, g.verify(nil), report.ServiceBroken).Message, "is empty")

	g.write(kubelet, "downloaded")
	assert.Contains(t, finding(t, g.verify(nil), report.KubeletMissing).Fix, "chmod +x")
}
