package engine

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/kubeletsvc/packer-plugin-kubelet/internal/base/testkit"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/target"
)

// bootedCase is a sound machine with some more files, such as those of /proc and /sys, and all its findings.
type bootedCase struct {
	name  string
	files []testkit.Tree
	// want has "severity code file:line" for each finding, and says has words from their messages.
	want []string
	says string
}

func verifyBooted(t *testing.T, cases []bootedCase) {
	machine := testkit.Tree{
		"/usr/bin/containerd": testkit.Program,
		"/usr/bin/systemctl":  testkit.Program,
		"/etc/resolv.conf":    "",
		containerdUnit:        "[Service]\nExecStart=/usr/bin/containerd\n",
	}
	for _, c := range cases {
		t.Run(c.name, func(t *testing.T) {
			i := soundImage(t, append([]testkit.Tree{machine}, c.files...)...)
			i.Booted = true
			i.Root = "" // The files stay in their folder, and the engine takes them for this machine's.
			result := i.verify(options{"verify_method": "static"})
			var got []string
			var messages string
			for _, found := range result.Findings {
				got = append(got, fmt.Sprint(found.Severity, " ", found.Code, " ", found.Origin()))
				messages += found.Message
			}
			assert.Empty(t, result.Error)
			assert.Equal(t, c.want, got, messages)
			assert.Contains(t, messages, c.says)
		})
	}
}

const (
	containerdUnit = "/usr/lib/systemd/system/containerd.service"
	atArgs         = extraFile + ":1"
	atConfig       = target.ConfigFile + ":3"
)

// nodeWith is what a join leaves, with these fields in kubelet's configuration.
func nodeWith(fields string) testkit.Tree {
	return testkit.Tree{
		target.Kubeconfig: "kind: Config",
		flagsFile:         "KUBELET_KUBEADM_ARGS=--v=2",
		target.ConfigFile: configHeader + fields,
	}
}

func extraArgs(args string) testkit.Tree {
	return testkit.Tree{extraFile: "KUBELET_EXTRA_ARGS=" + args}
}

func TestSwapOnABootedMachine(t *testing.T) {
	node := nodeWith("")
	on := testkit.Tree{"/proc/swaps": "Filename Type\n/dev/vda2 partition\n"}
	off := testkit.Tree{"/proc/swaps": "Filename Type\n"}
	verifyBooted(t, []bootedCase{
		{name: "off", files: []testkit.Tree{node, off}},
		{name: "on in a guest", files: []testkit.Tree{on}, want: []string{"warning swap-on /proc/swaps"}, says: "/dev/vda2"},
		{name: "on on a node", files: []testkit.Tree{node, on}, want: []string{"error swap-on /proc/swaps"}},
		{name: "the build host's", files: []testkit.Tree{on, {"/.dockerenv": ""}}},
		{name: "allowed", files: []testkit.Tree{nodeWith("failSwapOn: false"), on}},
		{name: "a hook turns it off", files: []testkit.Tree{node, on, serviceLines("ExecStartPre=/bin/sh -c 'swapoff -a'")}},
		{
			name:  "on from the next boot",
			files: []testkit.Tree{node, off, {"/etc/fstab": "UUID=12-ab none swap sw 0 0"}},
			want:  []string{"warning swap-on /etc/fstab:1"},
		},
	})
}

func TestCgroupsOfABootedMachine(t *testing.T) {
	newer := testkit.Tree{"/usr/bin/kubelet": kubeletOf("v1.35.0")}
	version1 := testkit.Tree{"/sys/fs/cgroup/memory/tasks": ""}
	version2 := testkit.Tree{"/sys/fs/cgroup/memory/cgroup.procs": "", "/sys/fs/cgroup/cgroup.controllers": ""}
	verifyBooted(t, []bootedCase{
		{name: "version 2", files: []testkit.Tree{newer, version2}},
		{
			name:  "version 1 on a node",
			files: []testkit.Tree{newer, version1, nodeWith("")},
			want:  []string{"error cgroup-v1 /sys/fs/cgroup"},
		},
		{name: "allowed", files: []testkit.Tree{newer, version1, nodeWith("failCgroupV1: false")}},
		{name: "an older kubelet", files: []testkit.Tree{version1, nodeWith("")}},
		{
			name:  "an older kubelet that is told to refuse",
			files: []testkit.Tree{version1, extraArgs("--fail-cgroupv1")},
			want:  []string{"warning cgroup-v1 /sys/fs/cgroup"},
		},
	})
}

func TestKernelSettingsOfABootedNode(t *testing.T) {
	const late = "/usr/lib/sysctl.d/90-late.conf"
	node := nodeWith("protectKernelDefaults: true")
	node["/etc/sysctl.d/50-kubelet.conf"] = "vm.overcommit_memory = 1\nkernel/panic=10\n"
	verifyBooted(t, []bootedCase{
		{
			name:  "wrong now",
			files: []testkit.Tree{node, {"/proc/sys/kernel/panic_on_oops": "0\n"}},
			want:  []string{"error kernel-setting " + atConfig}, says: "kernel.panic_on_oops is 0",
		},
		{
			name:  "right until the next boot",
			files: []testkit.Tree{node, {late: "kernel.panic=5", "/proc/sys/kernel/panic": "10\n"}},
			want:  []string{"warning kernel-setting " + late + ":1"},
		},
	})
}

func TestReservationsOnABootedMachine(t *testing.T) {
	small := testkit.Tree{"/sys/devices/system/cpu/online": "0-1,4\n", "/proc/meminfo": "MemTotal:  2097152 kB\n"}
	cases := []bootedCase{
		{name: "the machine that builds an image", files: []testkit.Tree{small, extraArgs("--kube-reserved=memory=900Gi")}},
	}
	tooLarge := []string{"error reservation-too-large " + atConfig}
	for fields, want := range map[string][]string{
		"kubeReserved: {cpu: '3', memory: 1Gi}":                         nil,
		"kubeReserved: {cpu: 3100m}":                                    tooLarge,
		"kubeReserved: {memory: 1500Mi}\nsystemReserved: {memory: 1Gi}": tooLarge,
		"evictionHard: {memory.available: 3Gi}":                         tooLarge,
		"evictionHard: {memory.available: 10%}":                         nil,
		"reservedSystemCPUs: '1,4'\nkubeReserved: {cpu: '9'}":           nil,
		"reservedSystemCPUs: 0-2":                                       tooLarge,
	} {
		cases = append(cases, bootedCase{name: fields, files: []testkit.Tree{small, nodeWith(fields)}, want: want})
	}
	verifyBooted(t, cases)
}

func TestSocketsAndFilesOfABootedNode(t *testing.T) {
	node := nodeWith("")
	images := extraArgs("--image-service-endpoint=unix:///run/stargz.sock")
	endpoint := func(address string) testkit.Tree { return extraArgs("--container-runtime-endpoint=" + address) }
	absent := []string{"error runtime-absent " + atArgs}
	verifyBooted(t, []bootedCase{
		{name: "a healthy node", files: []testkit.Tree{node}},
		{
			name:  "containerd's service lacks its program",
			files: []testkit.Tree{node, {containerdUnit: "[Service]\nExecStart=/opt/containerd\n"}},
			want:  []string{"error runtime-absent " + containerdUnit + ":2"},
		},
		{name: "no image service", files: []testkit.Tree{node, images}, want: absent},
		{name: "an image service", files: []testkit.Tree{node, images, {"/run/stargz.sock": ""}}},
		{
			name:  "a slash too few",
			files: []testkit.Tree{node, endpoint("unix://run/containerd/containerd.sock")}, want: absent,
		},
		{name: "no slashes for a host", files: []testkit.Tree{node, endpoint("unix:/run/containerd/containerd.sock")}},
		{
			name:  "an unknown socket that exists",
			files: []testkit.Tree{node, endpoint("unix:///run/a.sock"), {"/run/a.sock": ""}},
		},
		{
			name:  "a drop-in that is a link to nothing",
			files: []testkit.Tree{node, extraArgs("--config-dir=/d"), {"/d/a.conf": testkit.Link("/gone")}},
			want:  []string{"error config-unreadable /d/a.conf"},
		},
		{
			name:  "resolved's file without resolved",
			files: []testkit.Tree{node, extraArgs("--resolv-conf=/run/systemd/resolve/resolv.conf")},
			want:  []string{"warning resolver-missing " + atArgs},
		},
	})
}
