package check

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/kubeletsvc/packer-plugin-kubelet/internal/base/testkit"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/start"
)

func TestContainerdFaults(t *testing.T) {
	const (
		main     = "/etc/containerd/config.toml"
		old      = "github.com/containerd/containerd/cmd/containerd"
		recent   = "github.com/containerd/containerd/v2/cmd/containerd"
		cri      = "version = 2\n[plugins.'io.containerd.grpc.v1.cri']\n"
		images   = "version = 3\n[plugins.'io.containerd.cri.v1.images']\n"
		mirror   = "registry.mirrors.'docker.io'.endpoint = ['http://mirror']\n"
		certs    = "registry.config_path = '/certs'\n"
		nvidia   = cri + "containerd.default_runtime_name = 'nvidia'\n"
		stargz   = cri + "containerd.snapshotter = 'stargz'\n"
		onlyKata = cri + "containerd.runtimes.kata.runtime_type = 'io.containerd.kata.v2'"
		oldFlag  = cri + "systemd_cgroup = true\n"
		withMark = "\ufeffversion = 2\n"
	)
	node := func(name, program, config string, want []string) machineCase {
		files := testkit.Tree{main: config, "/usr/bin/containerd": testkit.Program + program}
		files["/etc/containerd/certs.toml"] = cri + certs
		return machineCase{name: name, joined: true, args: "--cgroups-per-qos=false", files: files, want: want}
	}
	fails := func(line string) []string { return failsAt(RuntimeConfigBroken, main+":"+line) }
	const importing = "imports = ['certs.toml']\n" + cri + mirror
	runMachineCases(t, containerdConfig, []machineCase{
		node("systemd_cgroup in 1.x", old, oldFlag, fails("3")),
		node("systemd_cgroup in 2.x", recent, oldFlag, nil),
		node("systemd_cgroup in an unknown release", "", oldFlag, warnsAt(RuntimeConfigBroken, main+":3")),
		node("systemd_cgroup with its runtime", old,
			oldFlag+"containerd.runtimes.runc.runtime_type = 'io.containerd.runtime.v1.linux'", nil),
		node("mirrors and config_path", "", cri+certs+mirror, failsAt(RuntimeConfigBroken, main)),
		node("the same in version 3", recent, images+certs+mirror, failsAt(RuntimeConfigBroken, main)),
		node("an empty table of mirrors", old, cri+certs+"registry.mirrors = {}", nil),
		node("an import replaces the mirrors in 1.x", old, importing, nil),
		node("an import adds to them in 2.x", recent, importing,
			failsAt(RuntimeConfigBroken, "/etc/containerd/certs.toml")),
		node("an undefined default runtime", old, nvidia, failsAt(RuntimeConfigBroken, main)),
		node("a defined one", old, nvidia+"containerd.runtimes.nvidia.runtime_type = 'io.containerd.runc.v2'", nil),
		node("another runtime displaces runc in 1.x", old, onlyKata, failsAt(RuntimeConfigBroken, main)),
		node("it joins runc in 2.x", recent, onlyKata, nil),
		node("an unknown snapshotter", old, stargz, failsAt(RuntimeConfigBroken, main)),
		node("one in version 3", recent, images+"snapshotter = 'overlay2'", fails("3")),
		node("a proxy snapshotter", old, stargz+"[proxy_plugins.stargz]\ntype = 'snapshot'", nil),
		node("a missing import", old, "imports = ['gone.toml']", fails("1")),
		node("a pattern without matches", old, "imports = ['conf.d/*.toml']", nil),
		node("an import that is made at boot", old, "imports = ['/run/a.toml']", nil),
		node("a quoted version hides nothing", old, "version = '2'\ndisabled_plugins = ['cri']",
			append(fails("1"), failsAt(CRIDisabled, main+":2")...)),
		node("a quoted boolean", old, cri+"disable_apparmor = 'true'", fails("3")),
		node("a short plugin name", old, "version = 2\n[plugins.cri]", fails("2")),
		node("not TOML", old, "version = 2\n[plugins\n", fails("2")),
		node("an inline table over two lines", old, "a = {b = 1,\nc = 2}", warnsAt(RuntimeConfigBroken, main+":1")),
		node("a byte-order mark in 1.x", old, withMark, nil),
		node("a byte-order mark in 2.x", recent, withMark, fails("1")),
		node("a Latin-1 comment in 1.x", old, "# caf\xe9\n", nil),
		node("UTF-16", old, "\xff\xfea\x00", fails("1")),
		node("an empty file", old, "", nil),
	})

	working := node("", old, oldFlag, nil).snapshot(t)
	working.Process = &start.Process{}
	assert.Equal(t, warnsAt(RuntimeConfigBroken, main+":3"), machineSummary(containerdConfig(working)))
}

func TestIdleRuntime(t *testing.T) {
	const (
		main   = "/etc/containerd/config.toml"
		moved  = "[grpc]\naddress = '/run/k8s/c.sock'"
		mask   = "/etc/systemd/system/containerd.service"
		images = "--image-service-endpoint=unix:///run/stargz.sock"
	)
	masked := testkit.Tree{mask: testkit.Link("/dev/null")}
	runMachineCases(t, idleRuntime, []machineCase{
		{name: "a healthy node", joined: true, booted: true},
		{name: "masked in an image", files: masked, want: warnsAt(RuntimeAbsent, mask)},
		{name: "masked on a node", files: masked, joined: true, want: failsAt(RuntimeAbsent, mask)},
		{name: "no program on a disk", files: testkit.Tree{"/usr/bin/containerd": nil}, joined: true},
		{name: "no program", files: testkit.Tree{"/usr/bin/containerd": nil}, joined: true, booted: true,
			want: failsAt(RuntimeAbsent, machineContainerd+":2")},
		{name: "a moved socket", files: testkit.Tree{main: moved}, joined: true,
			want: failsAt(RuntimeAbsent, main+":2")},
		{name: "kubelet follows it", files: testkit.Tree{main: moved}, joined: true,
			args: "--container-runtime-endpoint=unix:///run/k8s/c.sock"},
		{name: "a join may follow it", files: testkit.Tree{main: moved}},
		{name: "a link leads to it", joined: true,
			files: testkit.Tree{main: moved, "/run/containerd/containerd.sock": testkit.Link("/run/k8s/c.sock")}},
		{name: "the service moves it", joined: true, want: failsAt(RuntimeAbsent, machineContainerd+":2"),
			files: testkit.Tree{machineContainerd: "[Service]\nExecStart=/usr/bin/containerd --address /run/c.sock"}},
		{name: "no image service in an image", args: images, want: warnsAt(RuntimeAbsent, atArgs)},
		{name: "none on a node", args: images, joined: true, booted: true, want: failsAt(RuntimeAbsent, atArgs)},
		{name: "one on a node", args: images, joined: true, booted: true, files: testkit.Tree{"/run/stargz.sock": ""}},
		{name: "images from containerd", args: "--image-service-endpoint=unix:///run/containerd/containerd.sock"},
	})
}
