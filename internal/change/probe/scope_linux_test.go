package probe

import (
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/kubeletsvc/packer-plugin-kubelet/internal/base/pos"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/base/testkit"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/kubelet/flags"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/service/manager"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/service/trace"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/target"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/target/tree"
)

func TestServicesNamedInHooks(t *testing.T) {
	for _, c := range []struct {
		name, line string
		want       []string
	}{
		{"systemctl", "/bin/systemctl --no-block stop a.service", []string{"stop", "a.service"}},
		{"an init script", "/etc/init.d/chronyd start", []string{"chronyd", "start"}},
		{"sc.exe", `SC.exe start "hns"`, []string{"start", "hns"}},
		{"kubelet itself", "systemctl kubelet", nil},
		{"another command", "misc start a", nil},
	} {
		t.Run(c.name, func(t *testing.T) { assert.Equal(t, c.want, servicesNamedIn([]string{c.line})) })
	}
}

func TestWhatIsBackedUp(t *testing.T) {
	always := []string{"/etc/kubernetes", "/var/lib/kubelet", target.FlagsFile, "/var/log/kubelet"}
	args := func(args ...string) trace.Definition {
		return trace.Definition{Args: flags.Words(pos.Origin{}, args...)}
	}
	hook := func(text string) trace.Definition { return trace.Definition{Hooks: trace.Scripts{{Text: text}}} }
	w := folderWith(t, testkit.Tree{
		target.FlagsFile:    "",
		"/var/log/messages": "",
		"/etc/link":         testkit.Link("/opt/real"),
		"/opt/real":         "",
		"/opt/kubelet":      strings.Repeat("x", tree.MaxTextSize+1),
	})
	for _, c := range []struct {
		name       string
		definition trace.Definition
		more       []string
	}{
		{name: "kubelet's own folders"},
		{"a link and where it leads", trace.Definition{Inputs: []string{"/etc/link"}}, []string{"/etc/link", "/opt/real"}},
		{"a missing folder from its top", args("--config-dir=/opt/a/b/c"), []string{"/opt/a", "/opt/a/b/c"}},
		{"a file that a flag names", args("--config=/opt/real"), []string{"/opt/real"}},
		{"never the resolver's file", args("--resolv-conf=/opt/real"), nil},
		{"never a shared folder", args("--root-dir=/var/lib", "--cert-dir=/opt"), nil},
		{"a file that a hook writes", hook("echo x > /opt/out"), []string{"/opt/out"}},
		{
			"a file that a hook deletes at the stop",
			trace.Definition{LaterHooks: trace.Scripts{{Text: "/bin/rm -f /opt/real"}}},
			[]string{"/opt/real"},
		},
		{"kubelet's folder that a hook names", hook("mkdir /opt/kubelet.d /opt/other"), []string{"/opt/kubelet.d"}},
		{"never a device or a shared log", hook("echo x > /dev/null; echo x >> /var/log/messages"), nil},
		{"never a program", hook("/opt/kubelet --version"), nil},
		{"a log of its own", trace.Definition{Logs: []string{"/var/log/kube.log"}}, []string{"/var/log/kube.log"}},
		{"never the system's log", trace.Definition{Logs: []string{"/var/log/messages"}}, nil},
		{
			"only kubelet's of what a script tests",
			trace.Definition{Examined: []string{"/opt/k8s", "/opt/ready"}},
			[]string{"/opt/k8s"},
		},
	} {
		t.Run(c.name, func(t *testing.T) {
			request := Request{Definition: c.definition, FlagsFile: target.FlagsFile, LogDirectory: "/var/log/kubelet"}
			p := &probe{Request: request, w: w}
			paths := p.pathsToBackUp(manager.Footprint{}, textBehind(w.Target, c.definition))
			assert.ElementsMatch(t, slices.Concat(always, c.more), paths)
		})
	}
}

func TestMountPointsAreUnescaped(t *testing.T) {
	mounts := parseMountInfo("21 1 8:1 / / rw - ext4 /dev/a rw\n" + `30 21 8:2 / /mnt/a\040b\134c rw - xfs /dev/b rw`)
	assert.Equal(t, []mountEntry{{"21", "/"}, {"30", `/mnt/a b\c`}}, mounts)
}
