package check

import (
	"fmt"
	"testing"

	"github.com/kubeletsvc/packer-plugin-kubelet/internal/base/testkit"
)

func TestContainerdConfig(t *testing.T) {
	const (
		main     = "/etc/containerd/config.toml"
		imported = "/etc/containerd/conf.d/a.toml"
		imports  = "version = 2\nimports = ['conf.d/*.toml', 'config.toml']\n"
		disabled = `disabled_plugins = ["cri"]`
		old      = "v1.30.3"
		version1 = testkit.Program + "github.com/containerd/containerd/cmd/containerd"
	)
	driver := func(plugin string, isSystemd bool) string {
		return fmt.Sprintf("[plugins.%q.containerd.runtimes.runc.options]\nSystemdCgroup = %t\n", plugin, isSystemd)
	}
	const v2 = "io.containerd.grpc.v1.cri"
	const registry = "[plugins.'" + v2 + "'.registry]\nconfig_path = '/certs'"
	cgroupfs := "version = 2\n" + driver(v2, false)
	runMachineCases(t, containerdConfig, []machineCase{
		{name: "CRI off in an image", files: testkit.Tree{main: disabled}, want: warnsAt(CRIDisabled, main+":1")},
		{name: "CRI off on a node", files: testkit.Tree{main: disabled}, joined: true,
			want: failsAt(CRIDisabled, main+":1")},
		{name: "CRI off in an import",
			files: testkit.Tree{main: imports, imported: "disabled_plugins = ['" + v2 + "']"},
			want:  warnsAt(CRIDisabled, imported+":1")},
		{name: "another plugin off", files: testkit.Tree{main: `disabled_plugins = ["zfs"] # not "cri"`}},
		{name: "Docker's containerd beside CRI-O",
			files: testkit.Tree{main: disabled, "/usr/bin/crio": testkit.Program}},
		{name: "the service names another file", files: testkit.Tree{
			main: disabled, machineContainerd: "[Service]\nExecStart=/usr/bin/containerd --config ${FILE}"}},
		{name: "not TOML", files: testkit.Tree{main: "version = 2\n[plugins\n"},
			want: warnsAt(RuntimeConfigBroken, main+":2")},
		{name: "drivers agree in version 1", version: old, files: testkit.Tree{main: driver("cri", true)}},
		{name: "drivers agree in version 3", version: old,
			files: testkit.Tree{main: "version = 3\n" + driver("io.containerd.cri.v1.runtime", true)}},
		{name: "drivers differ", version: old, files: testkit.Tree{main: cgroupfs},
			want: warnsAt(CgroupDriverDiffers, main+":3")},
		{name: "no configuration", version: old, want: warnsAt(CgroupDriverDiffers, main)},
		{name: "kubelet uses cgroupfs too", version: old, args: "--cgroup-driver=cgroupfs"},
		{name: "no groups for pods", version: old, args: "--cgroups-per-qos=false"},
		{name: "kubelet asks containerd 2", files: testkit.Tree{main: cgroupfs}},
		{name: "kubelet is told not to ask", version: "v1.32.3",
			args: "--feature-gates=KubeletCgroupDriverFromCRI=false",
			want: warnsAt(CgroupDriverDiffers, main)},
		{name: "containerd 1 cannot answer", files: testkit.Tree{main: cgroupfs, "/usr/bin/containerd": version1},
			want: warnsAt(CgroupDriverDiffers, main+":3")},
		{name: "containerd 2 merges an import", version: old,
			files: testkit.Tree{main: imports + driver(v2, true), imported: registry}},
		{name: "containerd 1 replaces the section",
			files: testkit.Tree{main: imports + driver(v2, true), imported: registry, "/usr/bin/containerd": version1},
			want:  warnsAt(CgroupDriverDiffers, imported)},
	})
}
