package check

import (
	"testing"

	"github.com/kubeletsvc/packer-plugin-kubelet/internal/base/testkit"
)

func TestContainerRuntime(t *testing.T) {
	const endpoint = "--container-runtime-endpoint=unix://"
	const docker = endpoint + "/var/run/cri-dockerd.sock"
	const other = endpoint + "/run/other/cri.sock"
	runMachineCases(t, containerRuntime, []machineCase{
		{name: "an image with containerd"},
		{name: "a node with containerd", joined: true, args: endpoint + "/var/run/containerd/containerd.sock"},
		{name: "no runtime", files: testkit.Tree{"/usr/bin/containerd": nil, machineContainerd: nil},
			want: warnsAt(RuntimeAbsent, "/etc/systemd/system/kubelet.service:4")},
		{name: "CRI-O alone",
			files: testkit.Tree{"/usr/bin/containerd": nil, machineContainerd: nil, "/usr/bin/crio": testkit.Program}},
		{name: "another runtime's socket in an image", args: docker, want: warnsAt(RuntimeAbsent, atArgs)},
		{name: "another runtime's socket on a node", args: docker, joined: true, want: failsAt(RuntimeAbsent, atArgs)},
		{name: "that runtime is there", args: docker, joined: true,
			files: testkit.Tree{"/usr/local/bin/cri-dockerd": testkit.Program}},
		{name: "an extension may hold it", args: docker, joined: true,
			files: testkit.Tree{"/etc/extensions/a.raw": ""}},
		{name: "an unknown socket on a disk", args: other, joined: true, want: warnsAt(RuntimeAbsent, atArgs)},
		{name: "a slash too few", args: endpoint + "run/containerd/containerd.sock", joined: true, booted: true,
			want: failsAt(RuntimeAbsent, atArgs)},
		{name: "no slashes for a host", args: "--container-runtime-endpoint=unix:/run/containerd/containerd.sock",
			joined: true, booted: true},
		{name: "an unknown socket that exists", args: other, joined: true, booted: true,
			files: testkit.Tree{"/run/other/cri.sock": ""}},
		{name: "a socket that containerd is given", args: other, joined: true,
			files: testkit.Tree{"/etc/containerd/config.toml": "[grpc]\naddress = '/run/other/cri.sock'"}},
	})
}
